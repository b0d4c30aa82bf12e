/** How likely each fault is, each time that it could happen. */
const CHANCES = {
  "read fails": 0.01,
  "read is slow": 0.02,
  "commit fails before sending": 0.02,
  "commit is lost": 0.03,
  "commit is late": 0.03,
  "commit's reply is lost": 0.05,
  "commit's reply is slow": 0.02,
  "row is locked": 0.01,
  "lock is granted twice": 0.3,
  "lock is skipped": 0.1, // as with ON_REDIS_DOWN=continue
  "lock is slow": 0.02,
  "lock goes unavailable": 0.003,
  "node freezes": 0.03,
  "node dies": 0.01,
  "caller leaves": 0.03,
};

export const FAULTS = Object.keys(CHANCES);

/** Each seed has its own mix, with some faults off: a frequent fault can hide what a rare one would show. */
export class Faults {
  isOver = false;
  happened = new Set();

  constructor(random) {
    this.random = random;
    this.chances = new Map(FAULTS.map((name) => [name, CHANCES[name] * random.pick([0, 1, 1, 3])]));
  }

  strikes(name) {
    if (this.isOver || !this.random.chance(this.chances.get(name))) return false;
    this.happened.add(name);
    return true;
  }
}
