-- One row per item. `num` is what can be sold now.
CREATE TABLE IF NOT EXISTS lock_test (
  sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT 'default' PRIMARY KEY,
  num BIGINT NOT NULL,
  held BIGINT NOT NULL DEFAULT 0,
  sold BIGINT NOT NULL DEFAULT 0,
  version BIGINT NOT NULL DEFAULT 0 COMMENT 'seq of the last ledger entry',
  booked BIGINT NOT NULL DEFAULT 0 COMMENT 'balance of the last ledger entry',
  CONSTRAINT num_in_range CHECK (num BETWEEN 0 AND 9000000000000000)
) ENGINE = InnoDB;

-- The classic table, lock_test(num) with one row, gets the same shape and becomes the item `default`.
UPDATE lock_test SET num = 0 WHERE num IS NULL;

ALTER TABLE lock_test
  ADD sku VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT 'default' PRIMARY KEY FIRST,
  MODIFY num BIGINT NOT NULL,
  ADD held BIGINT NOT NULL DEFAULT 0,
  ADD sold BIGINT NOT NULL DEFAULT 0,
  ADD version BIGINT NOT NULL DEFAULT 0 COMMENT 'seq of the last ledger entry',
  ADD booked BIGINT NOT NULL DEFAULT 0 COMMENT 'balance of the last ledger entry',
  ADD CONSTRAINT num_in_range CHECK (num BETWEEN 0 AND 9000000000000000),
  ENGINE = InnoDB;
