-- The verdict of the last audit, whoever ran it. Every node reports it as a metric.
CREATE TABLE stock_last_audit (
  id TINYINT NOT NULL PRIMARY KEY COMMENT 'Always 1',
  started_at DATETIME(3) NOT NULL COMMENT 'UTC',
  faults BIGINT NOT NULL
) ENGINE = InnoDB;
