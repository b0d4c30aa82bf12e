import type { VNode } from "preact";
import { go, param } from "../address.js";
import { InputError } from "../errors.js";
import { ZONE } from "../format.js";
import { localTime, parseTime } from "../parse.js";
import { serviceNow } from "../session.js";
import { TextField, useFieldOf } from "../ui/fields.js";
import { Link } from "../ui/link.js";
import { Problem } from "../ui/states.js";
import { useTask } from "../ui/use-task.js";

/** In UTC. It ends just before `to`. What is absent is open-ended. */
export type Period = { from?: string; to?: string };

const PRESETS = [
  { id: "", name: "Today", days: 1 },
  { id: "week", name: "7 days", days: 7 },
  { id: "month", name: "30 days", days: 30 },
  { id: "all", name: "All time", days: null },
];

/** The period that the address names: `from` and `to`, or else a preset. */
export function chosenPeriod(): Period {
  const given = ["from", "to"].filter((name) => !Number.isNaN(Date.parse(param(name))));
  if (given.length > 0) return Object.fromEntries(given.map((name) => [name, new Date(param(name)).toISOString()]));
  const { days } = PRESETS.find(({ id }) => id === param("period")) ?? { days: 1 };
  if (days === null) return {};
  const today = new Date(serviceNow());
  return { from: new Date(today.getFullYear(), today.getMonth(), today.getDate() + 1 - days).toISOString() };
}

export function PeriodForm({ period }: { period: Period }): VNode {
  const [typedFrom, typedTo] = [useFieldOf(localTime(period.from ?? null)), useFieldOf(localTime(period.to ?? null))];
  const task = useTask(async () => {
    const [from, to] = [parseTime("The start", typedFrom.value), parseTime("The end", typedTo.value)];
    if (from && to && to <= from) throw new InputError("The period must end after it starts.");
    go(from || to ? { page: "sales", from, to } : { page: "sales", period: "all" });
  });
  const isPreset = !param("from") && !param("to");
  return (
    <>
      <nav class="tabs" aria-label="Period">
        {PRESETS.map(({ id, name }) => (
          <Link key={id} to={{ page: "sales", period: id }} isCurrent={isPreset && id === param("period")}>
            {name}
          </Link>
        ))}
      </nav>
      <form class="row" aria-label="Choose a period" onSubmit={task.run}>
        <TextField label={`From (${ZONE})`} type="datetime-local" value={typedFrom} />
        <TextField label={`Until (${ZONE})`} type="datetime-local" value={typedTo} />
        <button type="submit">Show</button>
      </form>
      <Problem error={task.error} />
    </>
  );
}
