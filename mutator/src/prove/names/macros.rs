//! What macros may declare. They are not expanded, so each name that one might introduce is marked unknown.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use rustc_hash::{FxHashMap, FxHashSet};

use super::spelled;

/// The name of the made-up module that holds the items of a `cfg_if!`.
pub const CONDITIONAL_ITEMS: &str = "__cfg_if";
const DECLARING: &[&str] = &["struct", "enum", "union", "type", "trait", "mod", "const", "static", "fn"];

/// Parses a file, with the items inside `cfg_if!` brought into the tree.
pub fn parse_file(text: &str) -> Option<syn::File> {
    let mut file = syn::parse_str::<syn::File>(text).ok()?;
    open_cfg_if(&mut file.items);
    Some(file)
}

fn open_cfg_if(items: &mut [syn::Item]) {
    for item in items {
        if let syn::Item::Macro(call) = item
            && call.mac.path.segments.last().is_some_and(|last| last.ident == "cfg_if")
            && let Some(inner) = branches(call.mac.tokens.clone())
        {
            let name = quote::format_ident!("{CONDITIONAL_ITEMS}");
            let mut module: syn::ItemMod = syn::parse_quote!(mod #name {});
            module.content = Some((Default::default(), inner));
            *item = syn::Item::Mod(module);
        }
        if let syn::Item::Mod(syn::ItemMod { content: Some((_, inner)), .. }) = item {
            open_cfg_if(inner);
        }
    }
}

fn branches(tokens: TokenStream) -> Option<Vec<syn::Item>> {
    let mut items = Vec::new();
    for token in tokens {
        if let TokenTree::Group(group) = token
            && group.delimiter() == Delimiter::Brace
        {
            items.extend(syn::parse2::<syn::File>(group.stream()).ok()?.items);
        }
    }
    Some(items)
}

/// Every identifier among the tokens, in order.
pub fn identifiers(tokens: TokenStream) -> Vec<syn::Ident> {
    leaves(tokens)
        .into_iter()
        .filter_map(|leaf| if let TokenTree::Ident(it) = leaf { Some(it) } else { None })
        .collect()
}

/// Identifiers and punctuation, with the brackets dropped.
fn words(tokens: TokenStream) -> Vec<String> {
    let word = |leaf| match leaf {
        TokenTree::Ident(ident) => Some(spelled(&ident)),
        TokenTree::Punct(punct) => Some(punct.to_string()),
        _ => None,
    };
    leaves(tokens).into_iter().filter_map(word).collect()
}

fn leaves(tokens: TokenStream) -> Vec<TokenTree> {
    let (mut found, mut open) = (Vec::new(), vec![tokens.into_iter()]);
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(leaf) => found.push(leaf),
            None => drop(open.pop()),
        }
    }
    found
}

/// What a run of tokens would declare if it were expanded.
#[derive(Default)]
pub struct Declares {
    pub names: FxHashSet<String>,
    /// It holds a glob import or an `include!`.
    pub anything: bool,
    /// It declares a name that its caller chooses.
    arguments: bool,
    calls: Vec<String>,
}

impl Declares {
    fn read(&mut self, words: &[String]) {
        let mut in_use = false;
        for (before, word) in words.iter().zip(words.iter().skip(1)) {
            in_use = (in_use || before == "use") && word != ";";
            let is_declared = in_use || DECLARING.contains(&before.as_str());
            match word.as_str() {
                "!" => self.calls.push(before.clone()),
                "$" if is_declared => self.arguments |= before != "fn",
                "*" if in_use => self.anything = true,
                _ if is_declared => drop(self.names.insert(word.clone())),
                _ => {}
            }
        }
    }
}

#[derive(Default)]
pub struct Macros {
    bodies: FxHashMap<String, Vec<String>>,
}

impl Macros {
    pub fn defines(&self, name: &str) -> bool {
        self.bodies.contains_key(name)
    }

    /// Notes a `macro_rules!`, or those within a call. Gives the methods of any trait that the tokens may declare.
    pub fn note(&mut self, defined: Option<&syn::Ident>, tokens: TokenStream) -> Vec<String> {
        let words = words(tokens);
        let nested = words.windows(3).filter(|three| three[0] == "macro_rules").map(|three| three[2].clone());
        for name in defined.map(spelled).into_iter().chain(nested) {
            self.bodies.entry(name).or_default().extend_from_slice(&words);
        }
        let from_trait = words.iter().position(|word| word == "trait").unwrap_or(words.len());
        words[from_trait..].windows(2).filter(|two| two[0] == "fn").map(|two| two[1].clone()).collect()
    }

    pub fn declared_by(&self, call: &syn::Macro) -> Declares {
        let arguments = words(call.tokens.clone());
        let mut declares = Declares::default();
        declares.calls.extend(call.path.segments.last().map(|last| spelled(&last.ident)));
        declares.read(&arguments);
        let mut expanded = FxHashSet::default();
        while let Some(name) = declares.calls.pop() {
            declares.anything |= name == "include";
            if let Some(body) = self.bodies.get(&name).filter(|_| expanded.insert(name)) {
                declares.read(body);
            }
        }
        if declares.arguments {
            declares.names.extend(arguments);
        }
        declares
    }
}
