import assert from "node:assert/strict";
import { checkAnswers } from "./check-answers.js";
import { describeAttempt, describeWrite } from "./history.js";
import { liveNodes } from "./node.js";

/** Throws at the first promise that a finished simulation broke. */
export function check(world) {
  for (const { bugs } of world.nodes) if (bugs.length > 0) throw bugs[0];
  assert.deepEqual(world.store.liveParts(), [], "holds were never expired");
  checkAnswers(world);
  for (const attempt of world.attempts) checkDeadline(attempt, world.timeoutMs);
  for (const node of world.nodes) checkReports(node, world.store.commits);
  for (const node of liveNodes(world)) {
    assert.equal(node.queues.waiting, 0, `${node.name} still counts commands as waiting`);
    assert(![...world.lock.unreleased].some((grant) => grant.node === node), `${node.name} never released a lock`);
  }
}

function checkDeadline(attempt, timeoutMs) {
  const { node, arrivedAt, answeredAt } = attempt;
  if (answeredAt === undefined && node.isDead) return;
  const deadline = arrivedAt + timeoutMs;
  const freeze = node.freezes.find(({ from, until }) => from <= deadline && deadline < until);
  if (!(answeredAt <= (freeze?.until ?? deadline))) assert.fail(`not answered in time: ${describeAttempt(attempt)}`);
}

/** `observer.committed` is called once for each write that was committed, unless the node dies first. */
function checkReports(node, commits) {
  const written = commits.map(({ write }) => write).filter(({ entries }) => entries[0].node === node.name);
  for (const write of new Set([...written, ...node.reported])) {
    const reports = node.reported.filter((each) => each === write).length;
    const expected = written.includes(write) ? 1 : 0;
    if (reports === expected || (reports === 0 && node.isDead)) continue;
    assert.fail(`committed ${expected} times, but reported ${reports} times: ${describeWrite(write)}`);
  }
}
