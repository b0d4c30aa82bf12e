import { DRILLS } from "../../src/lab/drills/index.js";
import { testDrills, triesTheDatabase } from "../support/drills.js";

testDrills(DRILLS.filter((drill) => !triesTheDatabase(drill)));
