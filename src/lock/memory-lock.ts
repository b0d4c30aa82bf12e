import { BaseLock } from "./base-lock.js";
import { MemoryBackend } from "./memory/memory-backend.js";
import * as read from "./options.js";

/** The same lock within one process, for tests. It works under fake timers. Two instances share no keys. */
export class MemoryLock extends BaseLock {
  constructor(options: read.LockOptions = {}) {
    const settings = read.settings(options);
    super(new MemoryBackend(settings.owner), settings);
  }
}
