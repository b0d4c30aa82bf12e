-- Writes one round in one call, so that no transaction waits on a node that may be frozen.
--   read_version, read_num  what the round read; NULL if the item did not exist
--   entries                 the round's ledger entries, as a JSON array
-- Selects one outcome: committed, or (after a rollback) stale, busy or failed.
CREATE PROCEDURE stocklock_commit_v1(
  item_sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
  read_version BIGINT,
  read_num BIGINT,
  new_version BIGINT,
  new_num BIGINT,
  new_sold BIGINT,
  entries LONGTEXT CHARACTER SET utf8mb4
) SQL SECURITY INVOKER
BEGIN
  DECLARE outcome VARCHAR(16) DEFAULT 'committed';
  DECLARE detail TEXT CHARACTER SET utf8mb4;

  START TRANSACTION;
  attempt: BEGIN
    -- A duplicate: another round made the item, or used one of these idempotency keys.
    DECLARE EXIT HANDLER FOR 1062 SET outcome = 'stale';
    -- A lock-wait timeout, or a deadlock.
    DECLARE EXIT HANDLER FOR 1205, 1213 SET outcome = 'busy';
    DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
      GET DIAGNOSTICS CONDITION 1 detail = MESSAGE_TEXT;
      SET outcome = 'failed';
    END;

    IF read_version IS NULL THEN
      INSERT INTO lock_test (sku, num, sold, version, booked) VALUES (item_sku, new_num, new_sold, new_version, new_num);
    ELSE
      UPDATE lock_test SET num = new_num, sold = new_sold, version = new_version, booked = new_num
      WHERE sku = item_sku AND version = read_version AND num = read_num;
      IF ROW_COUNT() = 0 THEN
        SET outcome = 'stale';
        LEAVE attempt;
      END IF;
    END IF;

    INSERT INTO stock_ledger (sku, seq, type, delta, balance, quantity, order_id, buyer, reference,
      idempotency_key, fingerprint, answer, node, fence, at)
    SELECT item_sku, e.* FROM JSON_TABLE(entries, '$[*]' COLUMNS (
      seq BIGINT PATH '$.seq',
      type VARCHAR(16) PATH '$.type',
      delta BIGINT PATH '$.delta',
      balance BIGINT PATH '$.balance',
      quantity INT PATH '$.quantity',
      order_id VARCHAR(36) PATH '$.orderId',
      buyer VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.buyer',
      reference VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.reference',
      idempotency_key VARCHAR(255) CHARACTER SET utf8mb4 PATH '$.key',
      fingerprint VARCHAR(22) PATH '$.fingerprint',
      answer TEXT CHARACTER SET utf8mb4 PATH '$.answer',
      node VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.node',
      fence BIGINT PATH '$.fence',
      at DATETIME(3) PATH '$.at'
    )) AS e;
  END attempt;

  IF outcome = 'committed' THEN COMMIT; ELSE ROLLBACK; END IF;
  SELECT outcome, detail;
END;
