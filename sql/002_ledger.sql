-- Every change of stock, numbered per item from 1. Rows are only ever added.
-- The binary collation keeps `a`, `A` and `á` apart.
CREATE TABLE stock_ledger (
  sku VARCHAR(64) NOT NULL,
  seq BIGINT NOT NULL,
  type VARCHAR(16) NOT NULL,
  delta BIGINT NOT NULL,
  balance BIGINT NOT NULL COMMENT 'num after this entry',
  quantity INT NULL,
  order_id VARCHAR(36) NULL,
  buyer VARCHAR(128) NULL,
  reference VARCHAR(128) NULL,
  idempotency_key VARCHAR(255) NULL,
  fingerprint VARCHAR(22) NULL COMMENT 'tells a repeat of the request from another use of its key',
  answer TEXT NULL COMMENT 'the first answer as JSON; NULL where the entry itself is the order',
  node VARCHAR(128) NOT NULL,
  fence BIGINT NULL,
  at DATETIME(3) NOT NULL COMMENT 'UTC',
  PRIMARY KEY (sku, seq),
  UNIQUE KEY by_idempotency_key (idempotency_key),
  KEY by_order (order_id),
  CONSTRAINT ledger_item FOREIGN KEY (sku) REFERENCES lock_test (sku)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- An adopted item's ledger opens with the stock that it came with.
START TRANSACTION;

INSERT INTO stock_ledger (sku, seq, type, delta, balance, node, at)
SELECT sku, 1, 'set', num, num, 'migration', UTC_TIMESTAMP(3) FROM lock_test WHERE version = 0 FOR UPDATE;

UPDATE lock_test SET version = 1, booked = num WHERE version = 0;

COMMIT;
