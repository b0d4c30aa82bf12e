import type { LockClient } from "../client.js";

/** Once a majority has answered without deciding, the rest get this long. */
const STRAGGLER_MS = 50;
const ANSWER_MS = 1000;
/** A server is spared further commands once it owes this many answers, one of them for over `ANSWER_MS`. */
const MAX_UNANSWERED = 1000;

interface Member {
  readonly client: LockClient;
  readonly unanswered: Set<{ sentAt: number }>;
}

/** Independent servers, of which a majority decides. None is waited for once the others have. */
export class Quorum {
  readonly size: number;
  readonly majority: number;
  readonly #members: Member[];

  constructor(clients: readonly LockClient[]) {
    this.size = clients.length;
    this.majority = Math.floor(clients.length / 2) + 1;
    this.#members = clients.map((client) => ({ client, unanswered: new Set() }));
  }

  isMet(votes: readonly unknown[]): boolean {
    return votes.length >= this.majority;
  }

  /** Whether these votes against leave too few for a majority. */
  isBlocked(votes: readonly unknown[]): boolean {
    return votes.length > this.size - this.majority;
  }

  /** Asks every server, and returns the answers as soon as they are `decisive`. Rejects if no majority answers. */
  answers<T>(ask: (client: LockClient) => Promise<T>, decisive: (answers: T[]) => boolean = () => false): Promise<T[]> {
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
      const count = (): void => {
        if (ended) return;
        const allIn = answers.length + errors.length === this.size;
        if (allIn || this.isBlocked(errors) || (this.isMet(answers) && decisive(answers))) end();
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
          .then(count);
      }
    });
  }
}

async function send<T>({ client, unanswered }: Member, ask: (client: LockClient) => Promise<T>): Promise<T> {
  const command = { sentAt: performance.now() };
  const [oldest = command] = unanswered;
  if (unanswered.size >= MAX_UNANSWERED && command.sentAt - oldest.sentAt > ANSWER_MS) {
    throw new Error("Redis did not answer in time");
  }
  unanswered.add(command);
  try {
    return await ask(client);
  } finally {
    unanswered.delete(command);
  }
}
