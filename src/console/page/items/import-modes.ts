import type { Choices } from "./import-request.js";

interface ModeWords {
  label: string;
  hint: string;
  /** What the counts of the preview mean. */
  counted: string;
  /** Ends the sentence that the user confirms. */
  effect: string;
}

const OVERWRITES = "Units sold since the file was made go on sale again.";

export const MODES: Record<Choices["mode"], ModeWords> = {
  create: {
    label: "New items only",
    hint: "Items that the shop already has stay as they are. Safe during a sale.",
    counted: "For sale",
    effect: "Items that the shop already has stay as they are.",
  },
  add: {
    label: "A delivery",
    hint: "Each count is added to what is for sale. Safe during a sale.",
    counted: "For sale",
    effect: "The file's counts are added to what is for sale.",
  },
  "on-hand": {
    label: "A count of the shelves",
    hint: `Each count replaces the stock. Units that buyers hold are part of it. ${OVERWRITES}`,
    counted: "On the shelf",
    effect: `The file's counts replace the stock on the shelves. ${OVERWRITES}`,
  },
  set: {
    label: "What is for sale",
    hint: `Each count replaces what is for sale. Units that buyers hold come on top. ${OVERWRITES}`,
    counted: "For sale",
    effect: `The file's counts replace what is for sale. ${OVERWRITES}`,
  },
};
