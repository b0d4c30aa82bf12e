import { type ErrorCode, StocklockError } from "../../client/index.js";
import { count, figure, timeWithZone } from "./format.js";

/** A mistake that the page found itself. Its message is for the user. */
export class InputError extends Error {}

/** Someone else has changed what a form shows. Its message is for the user. */
export class ConflictError extends Error {}

const TRY_AGAIN = "Try again in a moment.";

const WORDS: Partial<Record<ErrorCode, (error: StocklockError) => string>> = {
  unauthorized: () => "The shop does not accept your token for this. Sign in again.",
  forbidden: () => "The read token cannot change anything. Sign in with another token.",
  admin_disabled: () => "This needs the admin token, and the shop has none. Its engineer can set ADMIN_TOKEN.",
  unknown_item: ({ sku }) => `There is no item “${sku}” on sale. Check the spelling, and capital letters.`,
  unknown_order: () => "There is no order with this id.",
  unknown_hold: () => "There is no hold with this id.",
  sold_out: ({ sku, remaining }) =>
    remaining ? `“${sku}” has only ${figure(remaining)} left.` : `“${sku}” is sold out.`,
  not_open: ({ sku, opensAt = "" }) => `The sale of “${sku}” opens on ${timeWithZone(opensAt)}.`,
  closed: ({ sku, closesAt = "" }) => `The sale of “${sku}” closed on ${timeWithZone(closesAt)}.`,
  buyer_required: ({ sku }) => `“${sku}” has a limit per buyer, so it needs a buyer.`,
  limit_reached: ({ sku, limitPerBuyer }) => `This buyer has reached the limit of ${limitPerBuyer} for “${sku}”.`,
  hold_confirmed: () => "This hold has become an order. Refund the order instead.",
  hold_cancelled: () => "This hold was cancelled.",
  hold_expired: () => "This hold has expired.",
  stock_changed: ({ sku, remaining }) =>
    `The stock of “${sku}” has changed since you opened this form: it is now ${figure(remaining)}. Nothing was overwritten.`,
  stock_held: ({ sku, held = 0 }) => `Buyers hold ${count(held, "unit")} of “${sku}”, so the count cannot be lower.`,
  item_exists: ({ sku }) => `There is already an item “${sku}”, perhaps an archived one. Nothing was changed.`,
  item_in_use: whyInUse,
  overloaded: () => `The shop is too busy to answer. ${TRY_AGAIN}`,
  unavailable: () => `The shop is not answering. ${TRY_AGAIN}`,
  outcome_unknown: () => "No answer came, so this may or may not have happened. Try again: it will not be done twice.",
  internal_error: () => "Something went wrong in the shop's service. Its log tells an engineer why.",
  unexpected_answer: () => `Something other than stocklock has answered. ${TRY_AGAIN}`,
};

/** The API's names for the fields of the forms. */
const FIELD_NAMES: Record<string, string> = {
  sku: "the SKU",
  uses: "the list of used items",
  opensAt: "the opening time",
  closesAt: "the closing time",
  limitPerBuyer: "the limit per buyer",
  remaining: "the count",
  onHand: "the count",
  orderId: "the id",
};

/** An error in the words of the page's user. */
export function explain(error: unknown): string {
  if (error instanceof InputError || error instanceof ConflictError) return error.message;
  if (!(error instanceof StocklockError)) return `The page could not do that. ${TRY_AGAIN}`;
  if (error.refundable !== undefined) return "Some of that has been refunded already. Look at the order again.";
  return WORDS[error.code]?.(error) ?? inFormWords(error.detail);
}

function whyInUse({ sku, held, sold }: StocklockError): string {
  if (sold !== undefined) return `“${sku}” has sales or holds, so it cannot change between counted and unlimited.`;
  if (held !== undefined)
    return `Buyers hold ${count(held, "unit")} of “${sku}”. Cancel those holds, or wait for them.`;
  return `Another item uses “${sku}”. Archive that item first, or change what it uses.`;
}

/** Text in quotes is the user's own, and stays as it is. */
function inFormWords(detail: string): string {
  const text = detail.replace(/"[^"]*"|\d{4}-\d\d-\d\dT[\d:.]+Z|(?:rules\.)?([A-Za-z]+)/g, (match, word?: string) => {
    if (word) return Object.hasOwn(FIELD_NAMES, word) ? String(FIELD_NAMES[word]) : match;
    return match.startsWith('"') ? `“${match.slice(1, -1)}”` : timeWithZone(match);
  });
  return text.charAt(0).toUpperCase() + text.slice(1);
}
