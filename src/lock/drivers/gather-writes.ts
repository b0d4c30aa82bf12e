export interface Corkable {
  cork(): void;
  uncork(): void;
}

const corked = new Set<Corkable>();
let flushesAtExit = false;

/** Lets the commands of this instant leave in one write. With many keys, a system call for each is the largest cost. */
export function gatherWrites(socket: Corkable | undefined): void {
  if (!socket || corked.has(socket)) return;
  // A release just before `process.exit` must still arrive.
  if (!flushesAtExit) process.on("exit", flush);
  flushesAtExit = true;
  if (corked.size === 0) void Promise.resolve().then(flush); // Fake timers would stop queueMicrotask.
  corked.add(socket);
  socket.cork();
}

function flush(): void {
  for (const socket of corked) socket.uncork();
  corked.clear();
}
