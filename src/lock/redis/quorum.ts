import type { Driver } from "../drivers/driver.js";

/** Once a majority has answered without deciding, the rest get this long. */
const STRAGGLER_MS = 50;
const ANSWER_MS = 1000;
/** A server gets no more commands once this many are unanswered, one of them for over `ANSWER_MS`. */
const MAX_UNANSWERED = 1000;

interface Member {
  readonly driver: Driver;
  readonly unanswered: Set<{ sentAt: number }>;
}

/** Independent servers, of which a majority decides. None is waited for once the others have. */
export class Quorum {
  readonly size: number;
  readonly majority: number;
  readonly #members: Member[];

  constructor(drivers: readonly Driver[]) {
    this.size = drivers.length;
    this.majority = Math.floor(drivers.length / 2) + 1;
    this.#members = drivers.map((driver) => ({ driver, unanswered: new Set() }));
  }

  isMet(votes: readonly unknown[]): boolean {
    return votes.length >= this.majority;
  }

  /** Whether these votes against leave too few for a majority. */
  isBlocked(votes: readonly unknown[]): boolean {
    return votes.length > this.size - this.majority;
  }

  /** Asks every server, and returns the answers as soon as they are `decisive`. Rejects if no majority answers. */
  answers<T>(ask: (driver: Driver) => Promise<T>, decisive: (answers: T[]) => boolean = () => false): Promise<T[]> {
    return new Promise((resolve, reject) => {
      const answers: T[] = [];
      const errors: unknown[] = [];
      let ended = false;
      const end = (): void => {
        ended = true;
        clearTimeout(timer);
        const cause = errors[0] instanceof Error ? ` (${errors[0].message})` : "";
        if (this.isMet(answers)) resolve([...answers]);
        else reject(new Error(`${answers.length} of ${this.size} servers answered${cause}`, { cause: errors[0] }));
      };
      let timer = setTimeout(end, ANSWER_MS);
      // Waiting for a server that is known to be unavailable would prolong every split vote, and so cause the next.
      const awaited = new Set(this.#members.filter(isPrompt));
      const count = (member: Member): void => {
        awaited.delete(member);
        if (ended) return;
        if (this.isBlocked(errors) || (this.isMet(answers) && (awaited.size === 0 || decisive(answers)))) end();
        else if (this.isMet(answers)) {
          clearTimeout(timer);
          timer = setTimeout(end, STRAGGLER_MS);
        }
      };
      for (const member of this.#members) {
        send(member, ask)
          .then(
            (answer) => answers.push(answer),
            (error: unknown) => errors.push(error),
          )
          .then(() => count(member));
      }
    });
  }
}

function isPrompt(member: Member): boolean {
  return member.driver.status === "ready" && silenceMs(member) < STRAGGLER_MS;
}

function silenceMs({ unanswered: [oldest] }: Member): number {
  return oldest ? performance.now() - oldest.sentAt : 0;
}

async function send<T>(member: Member, ask: (driver: Driver) => Promise<T>): Promise<T> {
  const { driver, unanswered } = member;
  if (unanswered.size >= MAX_UNANSWERED && silenceMs(member) > ANSWER_MS)
    throw new Error("Redis did not answer in time");
  const command = { sentAt: performance.now() };
  unanswered.add(command);
  try {
    return await ask(driver);
  } finally {
    unanswered.delete(command);
  }
}
