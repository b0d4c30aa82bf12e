import { readFileSync } from "node:fs";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { MAX_FILE_BYTES, MAX_ROWS, MAX_UNPACKED_SHEET_BYTES } from "../../src/catalogue/limits.js";
import { readStockFile } from "../../src/catalogue/read.js";
import { packageFile } from "../../src/stack/files.js";
import { STYLE, workbook } from "../support/workbook.js";

const fixture = (name) => readFileSync(packageFile(`test/fixtures/imports/${name}`));
const read = (content, options?) => readStockFile(Buffer.from(content), { mode: "create", ...options });

async function stockOf(content, options?) {
  const { items, mistakes } = await read(content, options);
  if (mistakes.length > 0) throw new Error(mistakes.map(({ row, message }) => `row ${row}: ${message}`).join("\n"));
  return Object.fromEntries(items.map(({ sku, count }) => [sku, count]));
}

describe("files as shops export them", () => {
  const cases = Object.entries(JSON.parse(fixture("expected.json").toString())).flatMap(([name, runs]) =>
    runs.map((run) => ({ name, ...run })),
  );
  test.each(cases)("$name $args", async ({ name, args, stock, says }) => {
    const reading = stockOf(fixture(name), { location: args[1] });
    if (stock) expect(await reading).toEqual(stock);
    for (const words of says ?? []) await expect(reading).rejects.toThrow(words);
  });

  test("skipped rows, negative counts and a guessed encoding are reported", async () => {
    const woo = await read(fixture("woocommerce.csv"));
    expect(woo.skipped).toEqual({ "counted with its parent": 1, "no count": 1 });
    expect(woo.warnings).toEqual([{ row: 5, message: expect.stringContaining("read as 0") }]);
    expect((await read(fixture("shopify-products.csv"))).skipped).toEqual({ "no SKU": 1, "not tracked": 1 });
    expect((await read(fixture("spreadsheet.csv"))).notes).toEqual([expect.stringContaining("Windows-1252")]);
  });

  test("a variant takes its product's title", async () => {
    expect((await read(fixture("shopify-products.csv"))).items.map(({ name }) => name)).toEqual(["Hoodie", "Hoodie"]);
  });

  test("on-hand reads the shelf, and a new count wins over the current one", async () => {
    const shopify = "SKU,Available (not editable),On hand (current),On hand (new)\na,1,2,\nb,1,2,3";
    expect(await stockOf(shopify, { mode: "on-hand" })).toEqual({ a: 2, b: 3 });
    expect(await stockOf(shopify)).toEqual({ a: 1, b: 1 });
    expect((await read(shopify)).warnings).toEqual([{ row: 3, message: expect.stringContaining("--mode on-hand") }]);
    expect(await stockOf("SKU,Current Quantity Stall,New Quantity Stall\na,4,0\nb,4,")).toEqual({ a: 0, b: 4 });
  });

  test("all mistakes are listed with their rows", async () => {
    expect((await read(fixture("mistakes.csv"))).mistakes.map(({ row }) => row)).toEqual([3, 5, 6]);
  });
});

describe("text as spreadsheets save it", () => {
  const text = "sku,name,quantity\nMütze€,Cap,40\n00123,Tee,7\n";
  test.each(
    Object.entries({
      semicolons: text.replaceAll(",", ";"),
      tabs: text.replaceAll(",", "\t"),
      bars: text.replaceAll(",", "|"),
      "a sep line": `sep=;\r\n${text.replaceAll(",", ";")}`,
      "old Mac line ends": text.replaceAll("\n", "\r"),
      "title rows": `Stock, by SKU\n\nSKU,as of Friday\n${text}`,
      "quotes and spaces": text.replace(/[^,\n]+/g, ' "$&"'),
      "a formula that keeps zeros": text.replace("00123", '="00123"'),
      "an inch mark": text.replace("Cap", '12" cap'),
      "a total": `${text}Total,,47\n`,
      "two files in one": text + text,
      "UTF-16": Buffer.from(`\uFEFF${text}`, "utf16le"),
      "UTF-16, big-endian": Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
      "Windows-1252": Buffer.from(text.replace("€", "\x80"), "latin1"),
    }),
  )("%s", async (_, content) => expect(await stockOf(content)).toEqual({ "Mütze€": 40, "00123": 7 }));

  const thousands = ["1200", "+1200", "1 200", "1\u202F200", "1'200", "1,200.00", "1.200,00", "1200.000", "１２００"];
  test.each(thousands)("the count %s is 1200", async (count) => {
    expect(await stockOf(`sku;qty\na;${count}`)).toEqual({ a: 1200 });
  });

  test.each(["-2", "−2", "(2)", "2-"])("the count %s is 0, but a mistake to add", async (count) => {
    expect(await stockOf(`sku;qty\na;${count}`)).toEqual({ a: 0 });
    await expect(stockOf(`sku;qty\na;${count}`, { mode: "add" })).rejects.toThrow("negative");
  });

  test.each(["5.000", "1,200", "1,5", "1.2.3", "12 34", "1E+03", "1²", "5 pcs", "1,200,00", "9".repeat(16)])(
    "the count %s is a mistake",
    (count) => expect(stockOf(`sku;qty\na;${count}`)).rejects.toThrow(`row 2: The count "${count}"`),
  );

  test.each([
    ["sku,qty\na,1,200", {}, "more cells than the header"],
    ["sku,qty\n4.00638E+12,1", {}, "rounded"],
    ["sku,qty\na,5\na,5", { mode: "add" }, "two counts"],
    ['sku,qty\na,1\n"b,2\nc,3', {}, "Row 3 has a quote"],
    ["sku,qty,uses\na,1,b", {}, "uses must be a list"],
    ["sku,qty,opensAt\na,1,Friday", {}, "ISO 8601"],
    ["code;qty\na;1", {}, '"code", "qty". Choose one as the SKU column (--sku-column)'],
    ["sku,qty,stock\na,1,2", {}, "--quantity-column"],
    ["sku,qty\na,1", { quantityColumn: "left" }, 'no column "left"'],
    ["sku,qty,location\na,1,Depot", { location: "Dpot" }, 'It has "Depot"'],
    ["", {}, "empty"],
  ])("%j with %j is refused", (content, options, words) => expect(stockOf(content, options)).rejects.toThrow(words));

  test("flags name the columns", async () => {
    expect(await stockOf("Code,qty,Left\na,1,2", { skuColumn: "code", quantityColumn: "LEFT" })).toEqual({ a: 2 });
  });

  test("too many bytes or rows are refused", async () => {
    await expect(readStockFile(Buffer.alloc(MAX_FILE_BYTES + 1), { mode: "set" })).rejects.toThrow("64 MB");
    await expect(read(`sku,qty\n${",1\n".repeat(MAX_ROWS + 1)}`)).rejects.toThrow(`more than ${MAX_ROWS} rows`);
  });
});

describe("workbooks", () => {
  const head = ["SKU", "Quantity"];
  const sheet = (sku) => [head, [sku, 1]];

  test("cells are read as the sheet shows them", async () => {
    const runs = '<is><r><t>靴</t></r><r><t>-27</t></r><rPh sb="0"><t>クツ</t></rPh></is>';
    const rows = [
      ["Friday drop"],
      [],
      head,
      ["R&D <1>", { attributes: `s="${STYLE.thousands}"`, xml: "<v>1200</v>" }, "a note"],
      [{ attributes: `s="${STYLE.fiveDigits}"`, xml: "<v>123</v>" }, "7"],
      [4006381333931, { xml: "<f>0.1*3*10</f><v>3.0000000000000004</v>" }],
      [{ attributes: 't="inlineStr"', xml: runs }, 0],
    ];
    const stock = await stockOf(workbook({ Notes: [["Hello"]], _old: sheet("old"), Stock: rows }));
    expect(stock).toEqual({ "R&D <1>": 1200, "00123": 7, 4006381333931: 3, "靴-27": 0 });
  });

  test("dates, errors, fractions and formulas without a result are mistakes", async () => {
    const date = { attributes: `s="${STYLE.date}"`, xml: "<v>46000</v>" };
    const counts = [date, { attributes: 't="e"', xml: "<v>#REF!</v>" }, 1.234, { xml: "<f>1+1</f>" }];
    const { mistakes } = await read(workbook({ S: [head, [], [date, 1], ...counts.map((count) => ["a", count])] }));
    expect(mistakes.map(({ row }) => row)).toEqual([3, 4, 5, 6, 7]);
  });

  test("several sheets with stock need --sheet", async () => {
    const file = workbook({ May: sheet("a"), June: sheet("b") });
    await expect(read(file)).rejects.toThrow('"May", "June". Choose one as the sheet (--sheet)');
    expect(await stockOf(file, { sheet: "june" })).toEqual({ b: 1 });
  });

  test.each([
    [MAX_UNPACKED_SHEET_BYTES + 1, "the limit is 256 MB"],
    [10, "damaged"],
  ])("a sheet that declares %i bytes is refused", async (size, words) => {
    const file = workbook({ S: sheet("a") });
    file.writeUInt32LE(size, file.indexOf("PK\x01\x02") + 24);
    await expect(read(file)).rejects.toThrow(words);
  });

  test("other files get advice", async () => {
    await expect(read(workbook({ S: sheet("a") }).subarray(0, 200))).rejects.toThrow("damaged");
    await expect(read(zipSync({ "content.xml": new Uint8Array() }))).rejects.toThrow("not an xlsx");
    await expect(read(Buffer.from("d0cf11e0a1b11ae1", "hex"))).rejects.toThrow("old xls");
  });
});
