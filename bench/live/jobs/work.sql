-- SPDX-License-Identifier: GPL-2.0-or-later
-- Loads and indexes a table that outgrows the cache, searches it, and rewrites it.
PRAGMA synchronous = OFF;
PRAGMA cache_size = 200;
PRAGMA temp_store = MEMORY;
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, note TEXT);
INSERT INTO orders
	SELECT value, value * 7919 % 50021, printf('%0100d', value) FROM generate_series(1, 150000);
CREATE INDEX by_customer ON orders (customer);
SELECT sum(length(note)) FROM orders INDEXED BY by_customer WHERE customer < 30000;
UPDATE orders SET customer = customer * 31 % 50021 WHERE id % 5 = 0;
SELECT count(*) FROM (SELECT note FROM orders ORDER BY customer % 97, note DESC);
DELETE FROM orders WHERE id % 7 = 0;
VACUUM;
