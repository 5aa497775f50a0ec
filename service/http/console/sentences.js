// Whether a reworded line still says the same, so that it may keep its intent.

const NEGATIONS = new Set(("no not never dont doesnt didnt cant cannot wont isnt without stop cancel undo "
  + "nicht kein keine ne pas non nunca sin não niet не 不 没 別 别").split(" "));
// A shorter word with one other letter is mostly another word: "on" and "in", "lock" and "look".
const SHORTEST_TYPO = 5;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

const wordsOf = (text) =>
  [...segmenter.segment(text.normalize("NFKC").toLowerCase())].filter((part) => part.isWordLike).map((part) => part.segment.replace(/['’]/g, ""));

/**
 * A test of whether `line` is the example with its spelling fixed or some words added. A word that
 * negates, or that only the `examples` of other intents use, makes it a different sentence.
 */
export function sameSentenceAmong(examples) {
  let intentsOf;

  function isTelling(word, intent) {
    if (!intentsOf) {
      intentsOf = new Map();
      for (const example of examples.filter((each) => each.intent)) {
        for (const each of wordsOf(example.utterance)) intentsOf.set(each, (intentsOf.get(each) ?? new Set()).add(example.intent));
      }
    }
    return NEGATIONS.has(word) || (intentsOf.has(word) && !intentsOf.get(word).has(intent));
  }

  return ({ utterance, intent }, line) => {
    const old = wordsOf(utterance);
    let found = 0;
    for (const word of wordsOf(line)) {
      if (word !== old[found] && isTelling(word, intent)) return false;
      if (found < old.length && (word === old[found] || isTypo(old[found], word))) found++;
    }
    return found === old.length;
  };
}

/** One letter more or fewer, or two neighbours swapped. Never the first, as in "typical" and "atypical". */
function isTypo(a, b) {
  if (Math.max(a.length, b.length) < SHORTEST_TYPO || a[0] !== b[0] || /\d/.test(a + b)) return false;
  const at = [...a].findIndex((letter, place) => letter !== b[place]);
  const [x, y] = at < 0 ? ["", b.slice(a.length)] : [a.slice(at), b.slice(at)];
  return x.slice(1) === y || y.slice(1) === x || (x[0] === y[1] && x[1] === y[0] && x.slice(2) === y.slice(2));
}
