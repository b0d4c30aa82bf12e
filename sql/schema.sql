-- The current schema, as MySQL shows it after every migration. `npm run schema` writes this file: do not edit it.
-- It is for reading. `stocklock migrate` sets up a database, from the numbered files beside it.
-- A database also keeps earlier versions of the procedures, for old nodes during an upgrade. They are left out here.

CREATE TABLE lock_test (
  sku varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT 'default',
  num bigint NOT NULL,
  held bigint NOT NULL DEFAULT '0',
  sold bigint NOT NULL DEFAULT '0',
  version bigint NOT NULL DEFAULT '0' COMMENT 'seq of the last ledger entry',
  booked bigint NOT NULL DEFAULT '0' COMMENT 'balance of the last ledger entry',
  limit_per_buyer int NULL,
  opens_at datetime(3) NULL COMMENT 'UTC',
  closes_at datetime(3) NULL COMMENT 'UTC',
  next_due datetime(3) NULL COMMENT 'when the first live hold lapses, so that a sale need not look at the holds',
  unlimited tinyint(1) NOT NULL DEFAULT '0' COMMENT 'it keeps no count, and its num stays 0',
  uses text CHARACTER SET utf8mb4 COLLATE utf8mb4_bin COMMENT 'JSON: what else one unit takes',
  name varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL,
  archived tinyint(1) NOT NULL DEFAULT '0',
  missing bigint NOT NULL DEFAULT '0' COMMENT 'units that are sold or held, but that a count did not find',
  counted_at datetime(3) NULL COMMENT 'UTC; a count from before this time is superseded',
  count_version bigint NOT NULL DEFAULT '0' COMMENT 'rises whenever counted_at is set, so that counts cannot overtake each other',
  waiting int NOT NULL DEFAULT '0' COMMENT 'holds that wait for this SKU',
  wanted bigint NOT NULL DEFAULT '0' COMMENT 'units that waiting holds would take, also through uses',
  serve_at datetime(3) NULL COMMENT 'UTC; from then, waiting holds may fit, and they come first',
  PRIMARY KEY (sku),
  KEY by_next_due (next_due),
  KEY by_archived (archived),
  KEY by_wanted (wanted),
  CONSTRAINT num_in_range CHECK ((num between 0 and 9000000000000000))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;

CREATE TABLE stock_buyer_checkpoints (
  sku varchar(64) NOT NULL,
  buyer varchar(128) NOT NULL,
  seq bigint NOT NULL,
  units bigint NOT NULL COMMENT 'in live holds and uncancelled orders, after entry seq',
  PRIMARY KEY (sku,buyer)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stock_catalogue (
  id int NOT NULL,
  version bigint NOT NULL,
  PRIMARY KEY (id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;

CREATE TABLE stock_expired_holds (
  hold_id varchar(36) NOT NULL,
  PRIMARY KEY (hold_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stock_feed (
  id bigint NOT NULL AUTO_INCREMENT,
  first_event bigint NULL,
  event_count int NOT NULL,
  at datetime(6) NOT NULL COMMENT 'UTC; part of a cursor, which tells a restored database apart',
  notes longtext NOT NULL COMMENT 'JSON: the types of the events, and the ledger entries that they are about',
  PRIMARY KEY (id),
  KEY by_first_event (first_event)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stock_feed_end (
  id int NOT NULL,
  last_event bigint NOT NULL,
  PRIMARY KEY (id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;

CREATE TABLE stock_holds (
  hold_id varchar(36) NOT NULL,
  sku varchar(64) NOT NULL,
  status varchar(16) NOT NULL,
  quantity int NOT NULL,
  buyer varchar(128) NULL,
  reference varchar(128) NULL,
  order_id varchar(36) NULL,
  created_at datetime(3) NOT NULL COMMENT 'UTC',
  expires_at datetime(3) NOT NULL COMMENT 'UTC',
  via varchar(64) NOT NULL DEFAULT '' COMMENT 'as in the ledger, but empty in place of NULL',
  placed_with varchar(64) NULL COMMENT 'the first SKU that the hold was placed with, if that is not sku',
  ttl_seconds int NULL COMMENT 'of a hold that has not had its stock: how long it will be held',
  list varchar(22) NULL COMMENT 'on the line of a waiting hold: the same for all that want the same parts',
  PRIMARY KEY (hold_id,sku,via),
  KEY by_due (sku,status,expires_at),
  KEY by_buyer (buyer),
  KEY by_reference (reference),
  KEY by_item (sku,via,status,hold_id),
  KEY by_status (status,via,hold_id),
  KEY by_list (list)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stock_last_audit (
  id tinyint NOT NULL COMMENT 'Always 1',
  started_at datetime(3) NOT NULL COMMENT 'UTC',
  faults bigint NOT NULL,
  PRIMARY KEY (id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;

CREATE TABLE stock_ledger (
  sku varchar(64) NOT NULL,
  seq bigint NOT NULL,
  type varchar(16) NOT NULL,
  delta bigint NOT NULL,
  balance bigint NOT NULL COMMENT 'num after this entry',
  quantity int NULL,
  order_id varchar(36) NULL,
  buyer varchar(128) NULL,
  reference varchar(128) NULL,
  idempotency_key varchar(255) NULL,
  fingerprint varchar(22) NULL COMMENT 'tells a repeat of the request from another use of its key',
  answer text COMMENT 'the first answer as JSON; NULL where the entry itself is the order',
  node varchar(128) NOT NULL,
  fence bigint NULL,
  at datetime(3) NOT NULL COMMENT 'UTC',
  hold_id varchar(36) NULL,
  via varchar(64) NULL COMMENT 'the requested item, if this one was taken through its uses',
  reason varchar(255) NULL COMMENT 'of a refund',
  actor varchar(64) NULL COMMENT 'the name of the token that asked for this, or cli',
  PRIMARY KEY (sku,seq),
  UNIQUE KEY by_idempotency_key (idempotency_key),
  KEY by_order (order_id),
  KEY by_buyer (buyer,sku),
  KEY by_buyer_order (buyer,order_id),
  KEY by_reference (reference,order_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stock_uses (
  used_sku varchar(64) NOT NULL,
  sku varchar(64) NOT NULL,
  quantity int NOT NULL COMMENT '0 if it is no longer used',
  PRIMARY KEY (used_sku,sku)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stock_waiting_lists (
  sku varchar(64) NOT NULL,
  quantity int NOT NULL COMMENT 'what each hold of the list wants of this item',
  list varchar(22) NOT NULL,
  PRIMARY KEY (sku,quantity,list)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stock_webhooks (
  receiver varchar(32) NOT NULL,
  place varchar(64) NOT NULL COMMENT 'A cursor of the feed; the receiver has accepted everything up to it',
  replays bigint NOT NULL DEFAULT '0' COMMENT 'A node moves the place only if this and the place are as it read them',
  moved_at datetime(3) NOT NULL COMMENT 'UTC',
  moved_by varchar(128) NOT NULL,
  failures bigint NOT NULL DEFAULT '0',
  failures_in_a_row bigint NOT NULL DEFAULT '0',
  error varchar(255) NULL COMMENT 'The last failure, until the place moves again',
  PRIMARY KEY (receiver)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE stocklock_migrations (
  name varchar(128) NOT NULL,
  applied_at datetime(3) NOT NULL,
  PRIMARY KEY (name)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;

CREATE TABLE stocklock_probe (
  id int NOT NULL,
  checks bigint NOT NULL,
  PRIMARY KEY (id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;

DELIMITER //

-- Writes a round, all or nothing, in one call, so that no transaction waits on a node that may be frozen.
-- The procedures of earlier releases stay for the nodes that still run during an upgrade.
--   items    for each item, the version and num that its round read, how its stock changes, and when its sale closes
--   entries  JSON: the ledger entries, each an array that ends after its last value
--   entries_node, entries_at  the same for all entries
--   counts_and_waits  JSON: the items whose count or waiting list changes; NULL if there are none
--   holds    JSON: the parts of holds that were made or changed; NULL if there are none
--   edits    JSON: the items that are new or have new settings; NULL if there are none
--   catalogue_version  as it was read, if any uses changes or an item is archived; else NULL
--   event_notes, event_total  the row for stock_feed
--   expired_holds  JSON: the ids of the holds that have the event hold.expired here; NULL if there are none
--   waiting_lists  JSON: [sku, quantity, list] for each part of the holds that begin to wait; NULL if there are none
-- Selects an outcome: committed, or (after a rollback) stale, busy or failed. With a failure come its error number and
-- text. With a failed version check come the positions in `items`, from 1, of the items that passed it.
CREATE PROCEDURE stocklock_commit_v5(
  items JSON, -- Several statements read it, and with this type MySQL parses it only once.
  entries LONGTEXT CHARACTER SET utf8mb4,
  entries_node VARCHAR(128) CHARACTER SET utf8mb4,
  entries_at DATETIME(3),
  counts_and_waits LONGTEXT CHARACTER SET utf8mb4,
  holds LONGTEXT CHARACTER SET utf8mb4,
  edits LONGTEXT CHARACTER SET utf8mb4,
  catalogue_version BIGINT,
  event_notes LONGTEXT CHARACTER SET utf8mb4,
  event_total INT,
  expired_holds LONGTEXT CHARACTER SET utf8mb4,
  waiting_lists LONGTEXT CHARACTER SET utf8mb4
)
    SQL SECURITY INVOKER
BEGIN
  DECLARE outcome VARCHAR(16) DEFAULT 'committed';
  DECLARE error_number INT;
  DECLARE detail TEXT CHARACTER SET utf8mb4;
  DECLARE free_rows, unchanged_rows INT;
  DECLARE item_index INT DEFAULT 0;
  DECLARE held_skus LONGTEXT CHARACTER SET utf8mb4;
  DECLARE item_sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE held_until, waiting_until DATETIME(3);

  attempt: BEGIN
    -- A duplicate: another round made the item, announced the expiry, or used one of these idempotency keys.
    DECLARE EXIT HANDLER FOR 1062 SET outcome = 'stale', detail = NULL;
    -- A lock-wait timeout, or a deadlock.
    DECLARE EXIT HANDLER FOR 1205, 1213 SET outcome = 'busy', detail = NULL;
    DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
      GET DIAGNOSTICS CONDITION 1 error_number = MYSQL_ERRNO, detail = MESSAGE_TEXT;
      SET outcome = 'failed';
    END;

    START TRANSACTION;

    IF catalogue_version IS NOT NULL THEN
      UPDATE stock_catalogue SET version = version + 1 WHERE id = 1 AND version = catalogue_version;
      IF ROW_COUNT() = 0 THEN
        SET outcome = 'stale';
        LEAVE attempt;
      END IF;

      INSERT INTO stock_uses (sku, used_sku, quantity)
      SELECT * FROM JSON_TABLE(edits, '$[*]' COLUMNS (
        item VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.sku',
        NESTED PATH '$.links[*]' COLUMNS (
          used VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.sku',
          units INT PATH '$.quantity'
        )
      )) AS u WHERE used IS NOT NULL
      ON DUPLICATE KEY UPDATE quantity = u.units;
    END IF;

    IF edits IS NOT NULL THEN
      INSERT INTO lock_test (sku, num, name)
      SELECT sku, 0, name FROM JSON_TABLE(edits, '$[*]' COLUMNS (
        sku VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.sku',
        name VARCHAR(255) CHARACTER SET utf8mb4 PATH '$.name',
        is_new INT PATH '$.isNew'
      )) AS w WHERE is_new;
    END IF;

    -- The version check. Waiting for a row that someone has locked would tie up a connection that other items need.
    -- A write that comes after its sale has closed is refused too: its buyer may have been told `closed` meanwhile.
    -- closes_at and read_count_version are NULL where they do not matter.
    SELECT COUNT(*),
      COUNT(IF(t.version = w.read_version AND t.num = w.read_num
        AND (UTC_TIMESTAMP(3) < w.closes_at AND t.count_version = w.read_count_version) IS NOT FALSE, 1, NULL)),
      JSON_ARRAYAGG(IF(t.version = w.read_version AND t.num = w.read_num
        AND (UTC_TIMESTAMP(3) < w.closes_at AND t.count_version = w.read_count_version) IS NOT FALSE, w.position, 0))
    INTO free_rows, unchanged_rows, detail
    FROM JSON_TABLE(items, '$[*]' COLUMNS (
      position FOR ORDINALITY,
      sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$.sku',
      read_version BIGINT PATH '$.readVersion',
      read_num BIGINT PATH '$.readNum',
      read_count_version BIGINT PATH '$.readCountVersion',
      closes_at DATETIME(3) PATH '$.closesAt'
    )) AS w STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
    FOR UPDATE  OF t  SKIP LOCKED; -- MySQL needs the OF, and MariaDB skips it.
    IF unchanged_rows < JSON_LENGTH(items) THEN
      SET outcome = IF(free_rows < JSON_LENGTH(items), 'busy', 'stale');
      LEAVE attempt;
    END IF;

    -- Only what the round changed is written, so an UPDATE of another column by hand stays.
    UPDATE JSON_TABLE(items, '$[*]' COLUMNS (
      sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$.sku',
      version BIGINT PATH '$.version',
      num BIGINT PATH '$.num',
      more_held BIGINT PATH '$.moreHeld',
      more_sold BIGINT PATH '$.moreSold'
    )) AS w STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
    SET t.version = w.version, t.num = w.num, t.booked = w.num, t.held = t.held + w.more_held, t.sold = t.sold + w.more_sold;

    IF counts_and_waits IS NOT NULL THEN
      UPDATE JSON_TABLE(counts_and_waits, '$[*]' COLUMNS (
        sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$.sku',
        missing BIGINT PATH '$.missing',
        counted_at DATETIME(3) PATH '$.countedAt',
        count_version BIGINT PATH '$.countVersion',
        waiting INT PATH '$.waiting',
        wanted BIGINT PATH '$.wanted',
        serve_at DATETIME(3) PATH '$.serveAt'
      )) AS w STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
      SET t.missing = COALESCE(w.missing, t.missing),
        t.counted_at = COALESCE(w.counted_at, t.counted_at), t.count_version = COALESCE(w.count_version, t.count_version),
        t.waiting = COALESCE(w.waiting, t.waiting), t.wanted = COALESCE(w.wanted, t.wanted), t.serve_at = w.serve_at;
    END IF;

    IF edits IS NOT NULL THEN
      UPDATE JSON_TABLE(edits, '$[*]' COLUMNS (
        sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$.sku',
        sets_rules INT PATH '$.setsRules',
        limit_per_buyer INT PATH '$.limitPerBuyer',
        opens_at DATETIME(3) PATH '$.opensAt',
        closes_at DATETIME(3) PATH '$.closesAt',
        name VARCHAR(255) CHARACTER SET utf8mb4 PATH '$.name',
        archived INT PATH '$.archived',
        unlimited INT PATH '$.unlimited',
        uses TEXT CHARACTER SET utf8mb4 PATH '$.usesText'
      )) AS w STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
      SET t.name = w.name, t.archived = w.archived, t.unlimited = w.unlimited, t.uses = w.uses,
        t.limit_per_buyer = IF(w.sets_rules, w.limit_per_buyer, t.limit_per_buyer),
        t.opens_at = IF(w.sets_rules, w.opens_at, t.opens_at),
        t.closes_at = IF(w.sets_rules, w.closes_at, t.closes_at);
    END IF;

    -- Text is tested by its length: under some collations, text with only invisible characters equals ''.
    INSERT INTO stock_ledger (sku, seq, type, delta, balance, node, at, fence, quantity,
      via, order_id, hold_id, buyer, reference, reason, idempotency_key, fingerprint, answer, actor)
    SELECT sku, seq, type, delta, balance, entries_node, entries_at, NULLIF(fence, 0), NULLIF(quantity, 0),
      IF(LENGTH(via), via, NULL), NULLIF(order_id, ''), NULLIF(hold_id, ''),
      IF(LENGTH(buyer), buyer, NULL), IF(LENGTH(reference), reference, NULL), IF(LENGTH(reason), reason, NULL),
      IF(LENGTH(idempotency_key), idempotency_key, NULL), NULLIF(fingerprint, ''), IF(LENGTH(answer), answer, NULL),
      IF(LENGTH(actor), actor, NULL)
    FROM JSON_TABLE(entries, '$[*]' COLUMNS (
      sku VARCHAR(64) CHARACTER SET utf8mb4 PATH '$[0]',
      seq BIGINT PATH '$[1]',
      type VARCHAR(16) PATH '$[2]',
      delta BIGINT PATH '$[3]',
      balance BIGINT PATH '$[4]',
      fence BIGINT PATH '$[5]',
      quantity INT PATH '$[6]',
      order_id VARCHAR(36) PATH '$[7]',
      idempotency_key VARCHAR(255) CHARACTER SET utf8mb4 PATH '$[8]',
      fingerprint VARCHAR(22) PATH '$[9]',
      buyer VARCHAR(128) CHARACTER SET utf8mb4 PATH '$[10]',
      reference VARCHAR(128) CHARACTER SET utf8mb4 PATH '$[11]',
      actor VARCHAR(64) CHARACTER SET utf8mb4 PATH '$[12]',
      via VARCHAR(64) CHARACTER SET utf8mb4 PATH '$[13]',
      hold_id VARCHAR(36) PATH '$[14]',
      answer TEXT CHARACTER SET utf8mb4 PATH '$[15]',
      reason VARCHAR(255) CHARACTER SET utf8mb4 PATH '$[16]'
    )) AS e;

    IF holds IS NOT NULL THEN
      INSERT INTO stock_holds (hold_id, sku, via, placed_with, status, quantity, buyer, reference, order_id,
        created_at, expires_at, ttl_seconds, list)
      SELECT * FROM JSON_TABLE(holds, '$[*]' COLUMNS (
        hold_id VARCHAR(36) PATH '$.holdId',
        sku VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.sku',
        via VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.via',
        placed_with VARCHAR(64) CHARACTER SET utf8mb4 PATH '$.placedWith',
        status VARCHAR(16) PATH '$.status',
        quantity INT PATH '$.quantity',
        buyer VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.buyer',
        reference VARCHAR(128) CHARACTER SET utf8mb4 PATH '$.reference',
        order_id VARCHAR(36) PATH '$.orderId',
        created_at DATETIME(3) PATH '$.createdAt',
        expires_at DATETIME(3) PATH '$.expiresAt',
        ttl_seconds INT PATH '$.ttlSeconds',
        list VARCHAR(22) PATH '$.list'
      )) AS h
      ON DUPLICATE KEY UPDATE status = h.status, quantity = h.quantity, order_id = h.order_id, expires_at = h.expires_at,
        ttl_seconds = h.ttl_seconds, list = h.list;

      IF waiting_lists IS NOT NULL THEN
        INSERT INTO stock_waiting_lists (sku, quantity, list)
        SELECT * FROM JSON_TABLE(waiting_lists, '$[*]' COLUMNS (
          item VARCHAR(64) CHARACTER SET utf8mb4 PATH '$[0]',
          units INT PATH '$[1]',
          name VARCHAR(22) PATH '$[2]'
        )) AS l
        ON DUPLICATE KEY UPDATE quantity = l.units;
      END IF;

      SET held_skus = JSON_EXTRACT(items, '$[*].skuWithHolds');
      WHILE item_index < JSON_LENGTH(held_skus) DO
        SET item_sku = JSON_UNQUOTE(JSON_EXTRACT(held_skus, CONCAT('$[', item_index, ']')));
        -- A SELECT of its own: inside the UPDATE it would lock gaps in which other items' holds go.
        SELECT MIN(expires_at) INTO held_until FROM stock_holds WHERE sku = item_sku AND status = 'held';
        SELECT MIN(expires_at) INTO waiting_until FROM stock_holds WHERE sku = item_sku AND status = 'waiting';
        UPDATE lock_test SET next_due = COALESCE(LEAST(held_until, waiting_until), held_until, waiting_until) WHERE sku = item_sku;
        SET item_index = item_index + 1;
      END WHILE;
    END IF;

    IF expired_holds IS NOT NULL THEN
      INSERT INTO stock_expired_holds
      SELECT * FROM JSON_TABLE(expired_holds, '$[*]' COLUMNS (hold_id VARCHAR(36) PATH '$')) AS x;
    END IF;

    -- The items' rows are locked by now, so two commits on one item get their ids in the order in which they happen.
    IF event_total > 0 THEN
      INSERT INTO stock_feed (event_count, at, notes) VALUES (event_total, UTC_TIMESTAMP(6), event_notes);
    END IF;
  END attempt;

  IF outcome = 'committed' THEN COMMIT; ELSE ROLLBACK; END IF;
  SELECT outcome, detail, error_number;
END //

-- Notes counts that found what the ledger says. They need no lock, entry or event.
--   items  JSON: for each item, [sku, count_version as it was read]
-- Selects the SKUs that it noted. It leaves out a row that has changed, and does not wait for one that is locked.
CREATE PROCEDURE stocklock_note_counts_v1(items LONGTEXT CHARACTER SET utf8mb4, as_of DATETIME(3))
    SQL SECURITY INVOKER
BEGIN
  DECLARE noted LONGTEXT CHARACTER SET utf8mb4;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
    ROLLBACK;
    RESIGNAL;
  END;

  START TRANSACTION;
  SELECT JSON_ARRAYAGG(t.sku) INTO noted
  FROM JSON_TABLE(items, '$[*]' COLUMNS (
    sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$[0]',
    count_version BIGINT PATH '$[1]'
  )) AS w STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
  WHERE t.count_version = w.count_version AND t.num = t.booked
  FOR UPDATE  OF t  SKIP LOCKED;

  UPDATE JSON_TABLE(noted, '$[*]' COLUMNS (sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$')) AS w
  STRAIGHT_JOIN lock_test AS t FORCE INDEX (PRIMARY) ON t.sku = w.sku
  SET t.counted_at = as_of, t.count_version = t.count_version + 1;
  COMMIT;
  SELECT noted;
END //

-- Numbers the events of up to 500 commits. Selects the last event's number, and how many commits it numbered.
-- It reads one snapshot without locks and writes by primary key, so it locks no gap in which sales insert.
CREATE PROCEDURE stocklock_number_events_v1()
    SQL SECURITY INVOKER
BEGIN
  DECLARE total, commit_id BIGINT;
  DECLARE commit_events INT;
  DECLARE numbered INT DEFAULT 0;
  DECLARE is_done BOOLEAN DEFAULT FALSE;
  DECLARE commits CURSOR FOR
    SELECT id, event_count FROM stock_feed FORCE INDEX (by_first_event) WHERE first_event IS NULL ORDER BY id LIMIT 500;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET is_done = TRUE;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
    ROLLBACK;
    RESIGNAL;
  END;

  SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
  START TRANSACTION;
  -- The snapshot is taken after this lock, so it has what the lock's last holder has numbered.
  SELECT last_event INTO total FROM stock_feed_end WHERE id = 1 FOR UPDATE;
  OPEN commits;
  FETCH commits INTO commit_id, commit_events;
  WHILE NOT is_done DO
    UPDATE stock_feed SET first_event = total + 1 WHERE id = commit_id;
    SET total = total + commit_events, numbered = numbered + 1;
    FETCH commits INTO commit_id, commit_events;
  END WHILE;
  CLOSE commits;
  UPDATE stock_feed_end SET last_event = total WHERE id = 1;
  COMMIT;
  SELECT total, numbered;
END //

DELIMITER ;
