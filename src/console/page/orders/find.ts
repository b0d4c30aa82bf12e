import { type Hold, type Order, StocklockError } from "../../../client/index.js";
import { shop } from "../api.js";

const PAGE_SIZE = 25;

export interface Search {
  list: "orders" | "holds";
  by: "buyer" | "reference" | "id" | "sku";
  text: string;
  after: string;
}

export interface Found {
  orders: Order[];
  holds: Hold[];
  next: string | null;
}

/** One page, newest first. An id may be an order's or a hold's: people who paste one seldom know which. */
export async function find({ list, by, text, after }: Search, signal: AbortSignal): Promise<Found> {
  if (by === "id") {
    const id = text.toLowerCase();
    const [order, hold] = await Promise.all([
      orNull(shop.value.getOrder(id, { signal })),
      orNull(shop.value.getHold(id, { signal })),
    ]);
    return { orders: order ? [order] : [], holds: hold ? [hold] : [], next: null };
  }
  const query = { [by]: text, after: after || undefined, limit: PAGE_SIZE, newestFirst: true, signal };
  if (list === "holds") return { orders: [], ...(await shop.value.holdPage(query)) };
  return { holds: [], ...(await shop.value.orderPage(query)) };
}

async function orNull<T>(reading: Promise<T>): Promise<T | null> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof StocklockError && error.status === 404) return null;
    throw error;
  }
}
