const time = (ms) => (ms === undefined ? "never" : new Date(ms).toISOString().slice(14, -1));

export function describeAttempt({ key, step, node, arrivedAt, answeredAt, answer, replayed, code, facts }) {
  const said = `${code ?? (replayed ? "replayed" : "accepted")} ${JSON.stringify(answer ?? facts ?? {})}`;
  const outcome = code || answer ? said : "no answer";
  return `${time(arrivedAt)} to ${time(answeredAt)} ${node.name} ${key} ${JSON.stringify(step)}: ${outcome}`;
}

export function describeWrite({ entries }) {
  const lines = entries.map(
    ({ sku, seq, type, key, holdId, balance, fence }) =>
      `${sku}#${seq} ${type} ${key ?? holdId} leaves ${balance} (fence ${fence})`,
  );
  return `${entries[0].node}, read at ${time(Date.parse(entries[0].at))}: ${lines.join("; ")}`;
}

/** Every attempt, commit and freeze, a line each, in order of time. */
export function historyOf({ attempts, store, nodes }) {
  return [
    ...attempts.map(describeAttempt),
    ...store.commits.map(({ write, at }) => `${time(at)} commit by ${describeWrite(write)}`),
    ...nodes.flatMap(({ name, freezes }) =>
      freezes.map(({ from, until }) => `${time(from)} to ${time(until)} ${name} is frozen`),
    ),
  ].sort();
}
