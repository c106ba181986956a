// Finding nodes by what a person types.
import { contents, everyNode, labelOf } from "../catalog.js";

const ARTICLES = new Set("the a an le la les l el los las il der die das un une".split(" "));
/** @type {Record<string, string>} */
const PLAIN_SPELLINGS = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ı: "i",
  ς: "σ",
  "&": " and ",
};

/** The words of a text, without case, accents or punctuation. Marks in other scripts make other words, and stay. */
function wordsOf(/** @type {string} */ text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]|(?<!\bl)['’]/g, "")
    .replace(/[ßæœøłđðþıς&]/g, (letter) => PLAIN_SPELLINGS[letter])
    .split(/[^\p{L}\p{N}\p{M}]+/u)
    .filter(Boolean);
}

/** The words without articles, unless there are no others. */
function withoutArticles(/** @type {string[]} */ words) {
  const rest = words.filter((word) => !ARTICLES.has(word));
  return rest.length ? rest : words;
}

/** @type {{name: string, spaced: string, joined: string}[] | undefined} */
let cachedSearchIndex;

/** Each node's words in the forms that are searched. It is slow to make on a large map, so it waits for first use. */
function searchIndex() {
  cachedSearchIndex ??= everyNode.map((node) => {
    const title = wordsOf(contents.titles[node]);
    const label = contents.labels[node] ? wordsOf(labelOf(node).replace(/ \(\d{4}\)$/, "")) : title;
    const words = label === title ? title : [...label, ...title];
    return { name: withoutArticles(label).join(""), spaced: ` ${words.join(" ")} `, joined: words.join("") };
  });
  return cachedSearchIndex;
}

/** Every node that matches, best first: the whole name, whole words, their beginnings, any part, and last the id. */
export function matches(/** @type {string} */ query) {
  const typed = query.trim().toLowerCase();
  const all = wordsOf(query);
  const words = withoutArticles(all);
  const name = words.join("");
  const joined = all.join("");
  const wholeWords = words.map((word) => ` ${word} `);
  const wordStarts = words.map((word) => ` ${word}`);
  const rankOf = (/** @type {ReturnType<typeof searchIndex>[0]} */ entry, /** @type {number} */ node) => {
    const isId = contents.ids[node].toLowerCase() === typed;
    if (!name) return contents.titles[node].includes(typed) ? 3 : isId ? 4 : -1;
    if (entry.name === name || (isId && !contents.named)) return 0;
    if (wordStarts.every((word) => entry.spaced.includes(word)))
      return wholeWords.every((word) => entry.spaced.includes(word)) ? 1 : 2;
    return entry.joined.includes(joined) || entry.name.includes(name) ? 3 : isId ? 4 : -1;
  };
  /** @type {number[][]} */
  const ranked = [[], [], [], [], []];
  if (typed) for (const [node, entry] of searchIndex().entries()) ranked[rankOf(entry, node)]?.push(node);
  return ranked.flat();
}
