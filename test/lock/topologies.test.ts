import { describe } from "vitest";
import { TOPOLOGIES } from "../../src/stack/redis-group.js";
import { behaviours } from "./behaviours.js";

describe.each(TOPOLOGIES)("%s", (topology) => behaviours({ topology }));
