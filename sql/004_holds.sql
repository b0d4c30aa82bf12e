-- The rules of a sale. NULL: no such rule.
ALTER TABLE lock_test
  ADD limit_per_buyer INT NULL,
  ADD opens_at DATETIME(3) NULL COMMENT 'UTC',
  ADD closes_at DATETIME(3) NULL COMMENT 'UTC',
  ADD next_due DATETIME(3) NULL COMMENT 'when the first live hold lapses, so that a sale need not look at the holds',
  ADD KEY by_next_due (next_due);

ALTER TABLE stock_ledger
  ADD hold_id VARCHAR(36) NULL,
  ADD KEY by_buyer (buyer, sku),
  ADD KEY by_reference (reference);

-- Each hold as it is now. Its history is in the ledger.
CREATE TABLE stock_holds (
  hold_id VARCHAR(36) NOT NULL PRIMARY KEY,
  sku VARCHAR(64) NOT NULL,
  status VARCHAR(16) NOT NULL,
  quantity INT NOT NULL,
  buyer VARCHAR(128) NULL,
  reference VARCHAR(128) NULL,
  order_id VARCHAR(36) NULL,
  created_at DATETIME(3) NOT NULL COMMENT 'UTC',
  expires_at DATETIME(3) NOT NULL COMMENT 'UTC',
  KEY by_due (sku, status, expires_at),
  KEY by_buyer (buyer),
  KEY by_reference (reference)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Writes rounds, all or none, in one call, so that no transaction waits on a node that may be frozen.
-- stocklock_commit_v1 stays for the nodes that still run during an upgrade.
--   items    JSON: each item's new row, with the version and num that its round read
--   entries  JSON: the ledger entries
--   holds    JSON: the holds that were made or changed; NULL if there are none
-- Selects one outcome: committed, or (after a rollback) stale, busy or failed.
CREATE PROCEDURE stocklock_commit_v2(
  items LONGTEXT CHARACTER SET utf8mb4,
  entries LONGTEXT CHARACTER SET utf8mb4,
  holds LONGTEXT CHARACTER SET utf8mb4
) SQL SECURITY INVOKER
BEGIN
  DECLARE outcome VARCHAR(16) DEFAULT 'committed';
  DECLARE detail TEXT CHARACTER SET utf8mb4;
  DECLARE free_rows INT;
  DECLARE item_index INT DEFAULT 0;
  DECLARE item_sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE first_due DATETIME(3);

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

    IF JSON_CONTAINS_PATH(items, 'one', '$[*].isNew') THEN
      INSERT INTO lock_test (sku, num)
      SELECT sku, 0 FROM JSON_TABLE(items, '$[*]' COLUMNS (
        sku VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.sku',
        is_new INT PATH '$.isNew'
      )) AS w WHERE is_new;
    END IF;

    -- Waiting for a row that someone has locked would tie up a connection that other items need.
    SELECT COUNT(*) INTO free_rows FROM JSON_TABLE(items, '$[*]' COLUMNS (
      sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$.sku'
    )) AS w STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
    FOR UPDATE /*!80000 OF t */ SKIP LOCKED; -- MySQL needs the OF, and MariaDB skips it.
    IF free_rows < JSON_LENGTH(items) THEN
      SET outcome = 'busy';
      LEAVE attempt;
    END IF;

    UPDATE JSON_TABLE(items, '$[*]' COLUMNS (
      sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$.sku',
      read_version BIGINT PATH '$.readVersion',
      read_num BIGINT PATH '$.readNum',
      version BIGINT PATH '$.version',
      num BIGINT PATH '$.num',
      held BIGINT PATH '$.held',
      sold BIGINT PATH '$.sold',
      limit_per_buyer INT PATH '$.limitPerBuyer',
      opens_at DATETIME(3) PATH '$.opensAt',
      closes_at DATETIME(3) PATH '$.closesAt'
    )) AS w STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
    SET t.version = w.version, t.num = w.num, t.booked = w.num, t.held = w.held, t.sold = w.sold,
      t.limit_per_buyer = w.limit_per_buyer, t.opens_at = w.opens_at, t.closes_at = w.closes_at
    WHERE t.version = w.read_version AND t.num = w.read_num;
    IF ROW_COUNT() < JSON_LENGTH(items) THEN
      SET outcome = 'stale';
      LEAVE attempt;
    END IF;

    INSERT INTO stock_ledger (sku, seq, type, delta, balance, quantity, order_id, hold_id, buyer, reference,
      idempotency_key, fingerprint, answer, node, fence, at)
    SELECT * FROM JSON_TABLE(entries, '$[*]' COLUMNS (
      sku VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.sku',
      seq BIGINT PATH '$.seq',
      type VARCHAR(16) PATH '$.type',
      delta BIGINT PATH '$.delta',
      balance BIGINT PATH '$.balance',
      quantity INT PATH '$.quantity',
      order_id VARCHAR(36) PATH '$.orderId',
      hold_id VARCHAR(36) PATH '$.holdId',
      buyer VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.buyer',
      reference VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.reference',
      idempotency_key VARCHAR(255) CHARACTER SET utf8mb4 PATH '$.key',
      fingerprint VARCHAR(22) PATH '$.fingerprint',
      answer TEXT CHARACTER SET utf8mb4 PATH '$.answer',
      node VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.node',
      fence BIGINT PATH '$.fence',
      at DATETIME(3) PATH '$.at'
    )) AS e;

    IF holds IS NOT NULL THEN
      INSERT INTO stock_holds (hold_id, sku, status, quantity, buyer, reference, order_id, created_at, expires_at)
      SELECT * FROM JSON_TABLE(holds, '$[*]' COLUMNS (
        hold_id VARCHAR(36) PATH '$.holdId',
        sku VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.sku',
        status VARCHAR(16) PATH '$.status',
        quantity INT PATH '$.quantity',
        buyer VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.buyer',
        reference VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.reference',
        order_id VARCHAR(36) PATH '$.orderId',
        created_at DATETIME(3) PATH '$.createdAt',
        expires_at DATETIME(3) PATH '$.expiresAt'
      )) AS h
      ON DUPLICATE KEY UPDATE status = h.status, order_id = h.order_id, expires_at = h.expires_at;

      WHILE item_index < JSON_LENGTH(items) DO
        SET item_sku = JSON_UNQUOTE(JSON_EXTRACT(items, CONCAT('$[', item_index, '].sku')));
        -- A SELECT of its own: inside the UPDATE it would lock gaps in which other items' holds go.
        SELECT MIN(expires_at) INTO first_due FROM stock_holds WHERE sku = item_sku AND status = 'held';
        UPDATE lock_test SET next_due = first_due WHERE sku = item_sku;
        SET item_index = item_index + 1;
      END WHILE;
    END IF;
  END attempt;

  IF outcome = 'committed' THEN COMMIT; ELSE ROLLBACK; END IF;
  SELECT outcome, detail;
END;
