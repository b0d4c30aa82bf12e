-- Searches page through holds by their id, for an item or for a status. Holds go on while these are built.
ALTER TABLE stock_holds
  ADD KEY by_item (sku, via, status, hold_id),
  ADD KEY by_status (status, via, hold_id),
  ALGORITHM = INPLACE, LOCK = NONE;
