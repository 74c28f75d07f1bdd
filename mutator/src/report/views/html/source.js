// One file of Rust: its lines, its colours, and where its bytes lie in a JavaScript string.

const KEYWORDS = `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match
  mod move mut pub ref return self static struct super trait true type unsafe use where while`;

/** Earlier patterns win. */
const TOKENS = Object.entries({
  comment: /\/\/.*|\/\*[^]*?\*\//,
  string: /\b[bc]?r(?<fence>#*)"[^]*?"\k<fence>|"(?:[^"\\]|\\[^])*"|'(?:[^'\\\n]|\\.[^'\n]{0,8})'/,
  keyword: new RegExp(`\\b(?:${KEYWORDS.split(/\s+/).join("|")})\\b`),
  number: /\b\d\w*(?:\.\d\w*)?/,
  type: /\b(?:[A-Z]\w*|[iu](?:8|16|32|64|128|size)|f32|f64|bool|char|str)\b/,
  call: /\b\w+(?:!(?!=)|(?=\())/,
});
const TOKEN = new RegExp(TOKENS.map(([name, pattern]) => `(?<${name}>${pattern.source})`).join("|"), "gu");

export class Source {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.starts = [0];
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) this.starts.push(end + 1);
    this.lineCount = this.starts.length - Number(text.endsWith("\n"));
    this.units = /\P{ASCII}/u.test(text) ? unitsByByte(text) : null;
    /** For each unit, 1 + its place in `TOKENS`, or 0. */
    this.colours = new Uint8Array(text.length);
    for (const { 0: token, index, groups } of text.matchAll(TOKEN)) {
      this.colours.fill(TOKENS.findIndex(([name]) => groups?.[name]) + 1, index, index + token.length);
    }
  }

  /**
   * @param {Span} bytes
   * @returns {Span | null} Null if it does not fit the text.
   */
  locate(bytes) {
    const size = this.units ? this.units.length - 1 : this.text.length;
    if (bytes.start > bytes.end || bytes.end > size) return null;
    return this.units ? { start: this.units[bytes.start], end: this.units[bytes.end] } : bytes;
  }

  /**
   * @param {number} offset
   * @returns {number} From 1.
   */
  lineAt(offset) {
    let [low, high] = [1, this.starts.length];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.starts[middle - 1] <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * @param {number} line
   * @returns {Span} Without the line's ending.
   */
  line(line) {
    const start = this.starts[line - 1];
    const end = line < this.starts.length ? this.starts[line] - 1 : this.text.length;
    return { start, end: end > start && this.text[end - 1] === "\r" ? end - 1 : end };
  }

  /** @param {number} offset */
  colourAt(offset) {
    return TOKENS[this.colours[offset] - 1]?.[0] ?? "";
  }
}

/** @param {string} text */
function unitsByByte(text) {
  const bytes = new TextEncoder().encode(text);
  const units = new Uint32Array(bytes.length + 1);
  // A continuation byte adds no unit, and the first of four bytes adds two.
  bytes.forEach((byte, at) => (units[at + 1] = units[at] + (byte >> 6 === 2 ? 0 : byte >= 0xf0 ? 2 : 1)));
  return units;
}
