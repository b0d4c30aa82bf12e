import fc from "fast-check";

/** The same cases in every run. FUZZ_SEED and FUZZ_RUNS explore others; a failure prints its seed. */
const settings = (runs) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? runs),
});

export function check(arbitrary, property, runs = 250) {
  fc.assert(
    fc.property(arbitrary, (value) => void property(value)),
    settings(runs),
  );
}

export function checkAsync(arbitrary, property, runs = 60) {
  return fc.assert(
    fc.asyncProperty(arbitrary, async (value) => void (await property(value))),
    settings(runs),
  );
}

/** Text that is joined from these pieces. */
export const piecesOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), minLength: 1 });

const SYNTAX = [..."@:/?#%&=+,;\\\"'[]{}. ", "%00", "%E0", "\t", "é", "\u{1f600}"];

/** Never empty, and rich in the characters that mean something to a parser. */
export const anyText = fc.oneof(fc.string({ unit: "grapheme", minLength: 1 }), piecesOf("a", "7", ...SYNTAX));

/** Valid text with a few characters cut out or put in. That gets deeper into a parser than random text does. */
export function damaged(valid) {
  const edit = fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom("", ...SYNTAX));
  return fc.tuple(valid, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([text, edits]) => {
    const characters = [...text];
    for (const [place, cut, added] of edits) characters.splice(place % (characters.length + 1), cut, added);
    return characters.join("");
  });
}
