-- Compose runs this once, on a new volume. It is the classic table, which the nodes'
-- first migration adopts as the item `default`.
CREATE TABLE lock_test (num BIGINT DEFAULT NULL);
INSERT INTO lock_test (num) VALUES (1000);
