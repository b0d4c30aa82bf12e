import type { Fault, LimitPeriod } from "../stock/audit/snapshot-reader.js";
import type { Query } from "./pool.js";
import { MAKES_ORDER, parseRows } from "./rows.js";

// The audit's checks that need rows grouped. MySQL does the grouping, so the audit's memory does not grow with the data.

/** What an entry adds to its buyer's total. The rounds have their own sum, which this one checks. */
const UNITS = `CASE WHEN type IN ('sale', 'hold') THEN quantity
  WHEN type IN ('release', 'expire', 'refund') THEN -quantity ELSE 0 END`;

/** Each selects the `sku` and `detail` of its faults. */
const CHECKS: Record<string, string> = {
  missing_item: `
    SELECT sku, 'it has ledger entries but no row in lock_test' AS detail
    FROM (SELECT DISTINCT sku FROM stock_ledger) AS l WHERE sku NOT IN (SELECT sku FROM lock_test)`,

  bad_order: `
    SELECT MIN(sku) AS sku, CONCAT('order ', order_id, ' was made ', SUM(${MAKES_ORDER}), ' times') AS detail
    FROM stock_ledger WHERE order_id IS NOT NULL GROUP BY order_id HAVING SUM(${MAKES_ORDER}) <> 1`,

  over_refunded: `
    SELECT r.sku, CONCAT('order ', r.order_id, ' had ', r.units, ' refunded to a buyer who bought ',
      COALESCE(sale.quantity, 0)) AS detail
    FROM (
      SELECT sku, order_id, buyer, SUM(quantity) AS units FROM stock_ledger WHERE type = 'refund' GROUP BY sku, order_id, buyer
    ) AS r LEFT JOIN stock_ledger AS sale FORCE INDEX (by_order)
      ON sale.order_id = r.order_id AND sale.sku = r.sku AND sale.buyer <=> r.buyer AND ${MAKES_ORDER}
    WHERE r.units > COALESCE(sale.quantity, 0)`,

  // A hold is placed once and ends at most once. Only one that expired may still become a sale.
  bad_hold: `
    SELECT l.sku, CONCAT('hold ', l.hold_id, ' is ', COALESCE(h.status, 'missing'), ', and its entries are: ', story) AS detail
    FROM (
      SELECT sku, hold_id, GROUP_CONCAT(type ORDER BY seq SEPARATOR ' ') AS story, MAX(order_id) AS order_id,
        MAX(buyer) AS buyer, MAX(reference) AS reference, MIN(quantity) AS fewest, MAX(quantity) AS most
      FROM stock_ledger WHERE hold_id IS NOT NULL AND type NOT IN ('extend', 'repeat') GROUP BY sku, hold_id
    ) AS l LEFT JOIN stock_holds AS h ON h.hold_id = l.hold_id AND h.sku = l.sku
    WHERE h.hold_id IS NULL OR NOT (
      h.quantity = fewest AND h.quantity = most AND h.order_id <=> l.order_id AND h.buyer <=> l.buyer
      AND h.reference <=> l.reference AND h.status <=> CASE story
        WHEN 'hold' THEN 'held' WHEN 'hold release' THEN 'cancelled' WHEN 'hold expire' THEN 'expired'
        WHEN 'hold confirm' THEN 'confirmed' WHEN 'hold expire sale' THEN 'confirmed' END)`,

  unbooked_hold: `
    SELECT sku, CONCAT('hold ', hold_id, ' has no ledger entry') AS detail
    FROM (SELECT sku, hold_id, 1 AS listed FROM stock_holds UNION ALL SELECT sku, hold_id, 0 FROM stock_ledger WHERE type = 'hold') AS seen
    GROUP BY sku, hold_id HAVING MIN(listed) = 1`,

  wrong_holds: `
    SELECT t.sku, CONCAT('lock_test has held ', held, ' and next_due ', COALESCE(next_due, 'NULL'),
      ', but its live holds give ', COALESCE(units, 0), ' and ', COALESCE(first_due, 'NULL')) AS detail
    FROM lock_test AS t LEFT JOIN (
      SELECT sku, SUM(quantity) AS units, MIN(expires_at) AS first_due FROM stock_holds WHERE status = 'held' GROUP BY sku
    ) AS h ON h.sku = t.sku
    WHERE held <> COALESCE(units, 0) OR NOT next_due <=> first_due`,

  wrong_checkpoint: `
    SELECT sku, CONCAT('a buyer has a checkpoint of ', units, ' units at entry ', seq, ', but the ledger ',
      IF(has_entry, CONCAT('gives ', summed), 'has no such entry'),
      '. Delete the rows of this item from stock_buyer_checkpoints: nodes make them again') AS detail
    FROM (
      SELECT sku, seq, units, EXISTS (SELECT 1 FROM stock_ledger AS l WHERE l.sku = c.sku AND l.seq = c.seq) AS has_entry,
        (SELECT COALESCE(SUM(${UNITS}), 0) FROM stock_ledger AS l FORCE INDEX (by_buyer)
         WHERE l.buyer = c.buyer AND l.sku = c.sku AND l.seq <= c.seq) AS summed
      FROM stock_buyer_checkpoints AS c
    ) AS checked WHERE units <> summed OR NOT has_entry`,
};

const OVER_LIMIT = `
  SELECT running.sku, CONCAT('entry ', seq, ' took its buyer to ', total, ', past the limit of ', allowed) AS detail
  FROM JSON_TABLE(?, '$[*]' COLUMNS (
    sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$.sku',
    allowed INT PATH '$.limitPerBuyer',
    first_seq BIGINT PATH '$.firstSeq',
    last_seq BIGINT PATH '$.lastSeq'
  )) AS p STRAIGHT_JOIN (
    SELECT sku, seq, type, SUM(${UNITS}) OVER (PARTITION BY sku, buyer ORDER BY seq) AS total
    FROM stock_ledger FORCE INDEX (PRIMARY) WHERE sku IN (?) AND buyer IS NOT NULL
  ) AS running ON running.sku = p.sku
  WHERE seq BETWEEN first_seq AND last_seq AND type IN ('sale', 'hold') AND total > allowed`;

export async function crossCheck(query: Query, limit: number): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const [code, sql] of Object.entries(CHECKS)) faults.push(...(await faultsOf(query, code, sql, [limit])));
  return faults;
}

export function overLimit(query: Query, periods: LimitPeriod[], limit: number): Promise<Fault[]> {
  const skus = new Set(periods.map(({ sku }) => sku));
  return faultsOf(query, "over_limit", OVER_LIMIT, [JSON.stringify(periods), [...skus], limit]);
}

async function faultsOf(query: Query, code: string, check: string, values: unknown[]): Promise<Fault[]> {
  const sql = `SELECT JSON_OBJECT('code', '${code}', 'sku', sku, 'detail', detail) FROM (${check} LIMIT ?) AS faults`;
  return parseRows(await query(sql, values));
}
