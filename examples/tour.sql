-- A short tour, which `make run` runs. ${examples} is this folder. The Delta table in stock/ was
-- written by delta-rs, in two commits.

CREATE EXTERNAL TABLE raw_sales  -- a text file, read where it lies
  (id INT, customer STRING, honey STRING, jars INT, price DECIMAL(6,2), sold DATE)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
LOCATION '${examples}/sales.csv';

CREATE TABLE sales (id INT, customer STRING, honey STRING, jars INT, price DECIMAL(6,2))
PARTITIONED BY (sold_month STRING) STORED AS ORC;

INSERT OVERWRITE TABLE sales PARTITION (sold_month)  -- each row chooses its partition
SELECT id, customer, honey, jars, price, date_format(sold, 'yyyy-MM') FROM raw_sales;

SHOW PARTITIONS sales;

SELECT customer, sum(jars * price) AS spent, sort_array(collect_set(honey)) AS honeys
FROM sales WHERE sold_month = '2024-06'
GROUP BY customer ORDER BY spent DESC;

SELECT * FROM delta.`${examples}/stock` VERSION AS OF 0  -- by path, with no DDL
ORDER BY honey;

SELECT stock.honey, stock.jars - sum(sales.jars) AS jars_left  -- ORC joined with Delta
FROM sales JOIN delta.`${examples}/stock` stock ON sales.honey = stock.honey
GROUP BY stock.honey, stock.jars ORDER BY jars_left;

CREATE TRANSACTIONAL TABLE shelf STORED AS ORC  -- a Hive ACID table
AS SELECT honey, jars FROM delta.`${examples}/stock`;

MERGE INTO shelf
USING (SELECT honey, sum(jars) AS jars FROM sales WHERE sold_month = '2024-06' GROUP BY honey) sold
ON shelf.honey = sold.honey
WHEN MATCHED THEN UPDATE SET jars = shelf.jars - sold.jars;

SELECT * FROM shelf ORDER BY honey;

SELECT 7 / 2 AS half, 7 / 0 AS by_zero, CAST('1.9' AS INT) AS cut, hash('skep') AS hashed;
