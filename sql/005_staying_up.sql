-- Searches page through orders by their id, so these indexes keep them in that order. Sales go on while they are built.
ALTER TABLE stock_ledger
  ADD KEY by_buyer_order (buyer, order_id),
  DROP KEY by_reference,
  ADD KEY by_reference (reference, order_id),
  ALGORITHM = INPLACE, LOCK = NONE;

-- For buyers with many entries on an item: their total up to an entry. A round adds the entries after it.
CREATE TABLE stock_buyer_checkpoints (
  sku VARCHAR(64) NOT NULL,
  buyer VARCHAR(128) NOT NULL,
  seq BIGINT NOT NULL,
  units BIGINT NOT NULL COMMENT 'in live holds and uncancelled orders, after entry seq',
  PRIMARY KEY (sku, buyer)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The readiness probe writes here: only a commit that changes something shows that commits finish.
CREATE TABLE stocklock_probe (
  id INT NOT NULL PRIMARY KEY,
  checks BIGINT NOT NULL
) ENGINE = InnoDB;
