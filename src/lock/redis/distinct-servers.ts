import { randomUUID } from "node:crypto";
import type { Driver } from "../drivers/driver.js";
import { markScript } from "../scripts/mark.js";
import type { Quorum } from "./quorum.js";

/**
 * Finds clients of a Redlock that reach the same server. They would each vote for a key that one release deletes.
 * Addresses cannot tell, since one server can have many. So each client leaves a mark, and sees whose was there first.
 */
export class DistinctServers {
  readonly #quorum: Quorum;
  readonly #drivers: readonly Driver[];
  #checking: Promise<unknown> | undefined;
  #problem: Error | undefined;

  constructor(quorum: Quorum, drivers: readonly Driver[]) {
    this.#quorum = quorum;
    this.#drivers = drivers;
  }

  /** Asks the servers only until a majority has answered once. The mark begins with `key`, which an ACL allows. */
  async check(key: string): Promise<Error | undefined> {
    this.#checking ??= this.#mark(`${key}:stocklock-server:${randomUUID()}`).catch(() => (this.#checking = undefined));
    await this.#checking;
    return this.#problem;
  }

  #mark(mark: string): Promise<unknown> {
    return this.#quorum.answers(async (driver) => {
      const own = this.#drivers.indexOf(driver) + 1;
      const first = Number(await markScript(driver, [mark], [own]));
      if (first === own) return;
      this.#problem ??= new Error(
        `Redlock needs independent servers, but clients ${first} and ${own} reach the same one`,
      );
    });
  }
}
