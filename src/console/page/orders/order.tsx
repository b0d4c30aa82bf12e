import type { VNode } from "preact";
import { Empty } from "../ui/states.js";

export function OrderScreen(): VNode {
  return <Empty>This is not built yet.</Empty>;
}
