/** The only source of chance in a simulation (mulberry32). */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  function next() {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }
  const between = (min, max) => min + Math.floor(next() * (max - min + 1));
  return { next, between, chance: (share) => next() < share, pick: (list) => list[between(0, list.length - 1)] };
}
