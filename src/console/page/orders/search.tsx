import type { VNode } from "preact";
import { Empty } from "../ui/states.js";

export function SearchScreen(): VNode {
  return <Empty>This is not built yet.</Empty>;
}
