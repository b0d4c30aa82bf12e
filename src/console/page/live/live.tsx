import type { VNode } from "preact";
import { Empty } from "../ui/states.js";

export function Live(): VNode {
  return <Empty>This is not built yet.</Empty>;
}
