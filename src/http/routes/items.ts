import { z } from "zod";
import * as inputs from "../../stock/inputs.js";
import { type Route, route } from "../route.js";
import { entry, item } from "./answers.js";

export const itemRoutes: Route[] = [
  route({
    method: "get",
    path: "/items",
    summary: "List the items",
    access: "api",
    input: inputs.itemPage,
    output: z.object({ items: z.array(item), next: z.string().nullable() }),
    handle: (stock, fields) => stock.find.items(fields),
  }),
  route({
    method: "get",
    path: "/items/{sku}",
    summary: "Read an item",
    access: "api",
    input: inputs.oneItem,
    output: item,
    handle: (stock, fields) => stock.find.item(fields),
  }),
  route({
    method: "put",
    path: "/items/{sku}",
    summary: "Create an item or set its stock",
    access: "admin",
    input: inputs.setStock,
    output: item,
    handle: (stock, fields, caller) => stock.setStock(fields, caller),
  }),
  route({
    method: "put",
    path: "/items/{sku}/rules",
    summary: "Replace an item's limit per buyer, opening time and closing time",
    access: "admin",
    input: inputs.setRules,
    output: item,
    handle: (stock, fields, caller) => stock.setRules(fields, caller),
  }),
  route({
    method: "patch",
    path: "/items/{sku}/rules",
    summary: "Change the rules that are given; null removes one",
    access: "admin",
    input: inputs.changeRules,
    output: item,
    handle: (stock, fields, caller) => stock.changeRules(fields, caller),
  }),
  route({
    method: "delete",
    path: "/items/{sku}",
    summary: "Archive an item. A PUT brings it back",
    access: "admin",
    input: inputs.oneItem,
    output: item,
    handle: (stock, fields, caller) => stock.archive(fields, caller),
  }),
  route({
    method: "post",
    path: "/items/{sku}/restock",
    summary: "Add stock, or write it off with a negative quantity",
    access: "admin",
    input: inputs.restock,
    output: item,
    handle: (stock, fields, caller) => stock.restock(fields, caller),
  }),
  route({
    method: "get",
    path: "/items/{sku}/ledger",
    summary: "Read an item's ledger",
    access: "admin",
    input: inputs.ledgerPage,
    output: z.object({ entries: z.array(entry), next: z.int().nullable() }),
    handle: (stock, fields) => stock.find.ledger(fields),
  }),
];
