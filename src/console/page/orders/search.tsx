import type { VNode } from "preact";
import { go, here, param } from "../address.js";
import { may } from "../session.js";
import { Select, TextField, useFieldOf } from "../ui/fields.js";
import { Link } from "../ui/link.js";
import { Pager } from "../ui/pager.js";
import { Card, Screen } from "../ui/screen.js";
import { Empty, Loaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { type Found, find, type Search } from "./find.js";
import { HoldTable, OrderTable } from "./tables.js";

const FIELDS: Record<Search["by"], string> = { buyer: "Buyer", reference: "Reference", id: "Id", sku: "Item’s SKU" };

export function SearchScreen(): VNode {
  const list = param("page") === "holds" ? "holds" : "orders";
  const by = Object.hasOwn(FIELDS, param("by")) ? (param("by") as Search["by"]) : "buyer";
  const search: Search = { list, by, text: param("for"), after: param("after") };
  return (
    <Screen title="Orders and holds">
      <Card title="Find">
        <SearchForm search={search} />
        <nav class="tabs" aria-label="Lists">
          <Link to={here({ page: "orders", after: "" })} isCurrent={list === "orders"}>
            Orders
          </Link>
          <Link to={here({ page: "holds", after: "" })} isCurrent={list === "holds"}>
            Holds
          </Link>
        </nav>
        <Results search={search} />
      </Card>
    </Screen>
  );
}

function SearchForm({ search }: { search: Search }): VNode {
  const [by, text] = [useFieldOf(search.by), useFieldOf(search.text)];
  function submit(event: Event): void {
    event.preventDefault();
    go({ page: search.list, by: by.value, for: text.value.trim() });
  }
  return (
    <form class="row" aria-label="Find orders and holds" onSubmit={submit}>
      <Select label="Find by" value={by} options={FIELDS} />
      <TextField label="Search for" type="search" value={text} required />
      <button type="submit" class="primary">
        Search
      </button>
    </form>
  );
}

function Results({ search }: { search: Search }): VNode {
  if (!search.text) return <Empty>Type a buyer, a reference, an id or a SKU, exactly as the shop has it.</Empty>;
  if (search.by === "sku" && !may.value.searchAll) return <Empty>Sign in to search by item.</Empty>;
  return <Matches search={search} />;
}

function Matches({ search }: { search: Search }): VNode {
  const load = useLoad([search], (signal) => find(search, signal));
  return (
    <Loaded load={load}>
      {(found) => (
        <>
          {found.orders.length > 0 && <OrderTable orders={found.orders} />}
          {found.holds.length > 0 && <HoldTable holds={found.holds} />}
          {found.orders.length + found.holds.length === 0 && <Empty>{whyEmpty(search, found)}</Empty>}
          <Pager label={search.list} next={found.next} />
        </>
      )}
    </Loaded>
  );
}

function whyEmpty({ list, by, text }: Search, { next }: Found): string {
  if (by === "id") return `No order or hold has the id “${text}”.`;
  if (next !== null) return "Nothing was found so far. Press Next to search further.";
  return `There are no ${list} for the ${by === "sku" ? "item" : by} “${text}”. Capital letters count.`;
}
