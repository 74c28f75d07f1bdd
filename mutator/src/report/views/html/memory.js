// What the page remembers: the reader's place at each address, and the theme.

/**
 * A sandboxed frame has no storage, and throws. Then the page forgets on a reload.
 * @param {"localStorage" | "sessionStorage"} storage
 * @param {string} key
 * @param {string} [value] Stored, if it is given.
 */
export function stored(storage, key, value) {
  try {
    if (value) window[storage].setItem(`mutator ${key}`, value);
    return window[storage].getItem(`mutator ${key}`);
  } catch {
    return null;
  }
}

/** @type {Map<string, Place>} By the part of the address after `#`. */
const places = new Map(JSON.parse(stored("sessionStorage", location.pathname) ?? "[]"));

export function placeHere() {
  return places.get(location.hash);
}

/** @param {string} hash The address of what is drawn, which the browser may have left already. */
export function rememberPlace(hash) {
  const open = [...document.querySelectorAll("details[open]")].map((group) => group.id);
  places.set(hash, { top: scrollY, open, drawn: document.querySelector(".items")?.childElementCount ?? 0 });
}

export function storePlaces() {
  stored("sessionStorage", location.pathname, JSON.stringify([...places]));
}
