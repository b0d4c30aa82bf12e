-- One row for each webhook receiver. Its URL and secret are settings, and are never stored.
CREATE TABLE stock_webhooks (
  receiver VARCHAR(32) NOT NULL PRIMARY KEY,
  place VARCHAR(64) NOT NULL COMMENT 'A cursor of the feed; the receiver has accepted everything up to it',
  replays BIGINT NOT NULL DEFAULT 0 COMMENT 'A node moves the place only if this and the place are as it read them',
  moved_at DATETIME(3) NOT NULL COMMENT 'UTC',
  moved_by VARCHAR(128) NOT NULL,
  failures BIGINT NOT NULL DEFAULT 0,
  failures_in_a_row BIGINT NOT NULL DEFAULT 0,
  error VARCHAR(255) NULL COMMENT 'The last failure, until the place moves again'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
