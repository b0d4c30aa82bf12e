-- Sales go on during all of this. The ledger is not rebuilt.
ALTER TABLE lock_test
  ADD unlimited BOOLEAN NOT NULL DEFAULT FALSE COMMENT 'it keeps no count, and its num stays 0',
  ADD uses TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL COMMENT 'JSON: what else one unit takes';

ALTER TABLE stock_ledger
  ADD via VARCHAR(64) NULL COMMENT 'the requested item, if this one was taken through its uses',
  ADD reason VARCHAR(255) NULL COMMENT 'of a refund';

-- Rounds lock an item's row before they add its entries, so this check only cost time. The audit still makes it.
ALTER TABLE stock_ledger DROP FOREIGN KEY ledger_item;

-- A hold has a row for each item of each line.
ALTER TABLE stock_holds
  ADD via VARCHAR(64) NOT NULL DEFAULT '' COMMENT 'as in the ledger, but empty in place of NULL',
  ADD placed_with VARCHAR(64) NULL COMMENT 'the first SKU that the hold was placed with, if that is not sku',
  DROP PRIMARY KEY,
  ADD PRIMARY KEY (hold_id, sku, via),
  ALGORITHM = INPLACE, LOCK = NONE;

-- An index of lock_test.uses the other way round: which items use this one.
CREATE TABLE stock_uses (
  used_sku VARCHAR(64) NOT NULL,
  sku VARCHAR(64) NOT NULL,
  quantity INT NOT NULL COMMENT '0 if it is no longer used',
  PRIMARY KEY (used_sku, sku)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- One row. Each change of uses compares and raises its version, so that two cannot make a bad chain together.
CREATE TABLE stock_catalogue (
  id INT NOT NULL PRIMARY KEY,
  version BIGINT NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO stock_catalogue VALUES (1, 0);
