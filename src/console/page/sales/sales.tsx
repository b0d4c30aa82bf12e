import type { VNode } from "preact";
import { Empty } from "../ui/states.js";

export function SalesScreen(): VNode {
  return <Empty>This is not built yet.</Empty>;
}
