-- Hashes of the row's number stand in for chance, so the same sizes give the same shop.

INSERT INTO customers (tenant_id, name, email)
SELECT (@tenant)::bigint, given || ' ' || family, lower(given || '.' || family) || n || chr(64) || 'example.com'
FROM generate_series((SELECT count(*) + 1 FROM customers WHERE tenant_id = @tenant), (@customers)::bigint) AS n,
LATERAL (SELECT
    (ARRAY['Ada', 'Amara', 'Ben', 'Carmen', 'Chen', 'Dara', 'Elena', 'Emil', 'Farah', 'Felix', 'Grace', 'Hana', 'Hugo',
           'Imani', 'Ivan', 'Jonas', 'Kavya', 'Lars', 'Leila', 'Marco', 'Maya', 'Nadia', 'Noah', 'Olga', 'Omar', 'Pablo',
           'Priya', 'Rafael', 'Rosa', 'Sam', 'Sofia', 'Tariq', 'Tessa', 'Uma', 'Victor', 'Wanda', 'Yuki', 'Zoe'
    ])[1 + abs(hashtext('given' || n) % 38)] AS given,
    (ARRAY['Abbott', 'Adeyemi', 'Alvarez', 'Baptiste', 'Becker', 'Brennan', 'Castillo', 'Costa', 'Dahl', 'Dubois', 'Eriksen',
           'Farouk', 'Fischer', 'Gallo', 'Haddad', 'Hayashi', 'Holm', 'Iyer', 'Jansen', 'Kaplan', 'Kim', 'Kowalski', 'Larsen',
           'Lindqvist', 'Marsh', 'Mendes', 'Moreau', 'Nakamura', 'Novak', 'Okafor', 'Osei', 'Park', 'Petrov', 'Quinn',
           'Rahman', 'Reyes', 'Rossi', 'Santos', 'Sharma', 'Tanaka', 'Torres', 'Underwood', 'Varga', 'Walsh', 'Weber',
           'Xu', 'Yilmaz', 'Zielinski'
    ])[1 + abs(hashtext('family' || n) % 48)] AS family
) AS names;

WITH buyers AS MATERIALIZED (
    SELECT array_agg(id ORDER BY id) AS ids, count(*)::integer AS size FROM customers WHERE tenant_id = @tenant
), numbered AS (
    SELECT n, abs(hashtext('status' || n) % 100) AS luck, abs(hashtext('buyer' || n) % (SELECT size FROM buyers)) AS buyer,
        ((@orders)::bigint - n)::float / (@orders)::bigint AS age
    FROM generate_series((SELECT count(*) + 1 FROM orders WHERE tenant_id = @tenant), (@orders)::bigint) AS n
)
INSERT INTO orders (tenant_id, customer_id, status, note, total, placed_at)
SELECT (@tenant)::bigint, listed.id,
    CASE WHEN luck < 2 THEN 'disputed' WHEN luck < 5 THEN 'refunded'
         WHEN luck < 45 - 30 * age THEN 'open' WHEN luck < 80 - 45 * age THEN 'paid' ELSE 'shipped' END,
    coalesce((ARRAY['Gift wrap, please', 'Leave with a neighbour', 'Call before delivery', 'Invoice to the company',
                    'Address corrected by phone'])[1 + abs(hashtext('note' || n) % 40)], ''),
    round((9 + 1800 * power(abs(hashtext('total' || n) % 10000) / 10000.0::float, 4))::numeric
          + abs(hashtext('cents' || n) % 4000) / 100.0, 2),
    now() - age * interval '540 days' - interval '5 minutes'
FROM numbered JOIN (SELECT id, nth - 1 AS buyer FROM buyers, unnest(ids) WITH ORDINALITY AS buyer(id, nth)) AS listed USING (buyer)
ORDER BY n;

INSERT INTO refunds (tenant_id, order_id, amount)
SELECT tenant_id, id, total FROM orders WHERE tenant_id = @tenant AND status = 'refunded' ORDER BY id
ON CONFLICT (order_id) DO NOTHING;

INSERT INTO products (tenant_id, sku, name, price, stock, available_on)
SELECT (@tenant)::bigint, 'SKU-' || lpad(n::text, greatest(5, length(n::text)), '0'),
    (ARRAY['Alpine', 'Canvas', 'Coastal', 'Everyday', 'Field', 'Harbour', 'Merino', 'Summit', 'Trail', 'Waxed'])[1 + abs(hashtext('line' || n) % 10)]
    || ' ' || (ARRAY['backpack', 'beanie', 'blanket', 'boots', 'duffel', 'flask', 'gloves', 'hammock', 'jacket', 'lantern',
                     'socks', 'tent'])[1 + abs(hashtext('thing' || n) % 12)]
    || ', ' || (ARRAY['black', 'moss', 'navy', 'ochre', 'rust', 'sand', 'slate'])[1 + abs(hashtext('colour' || n) % 7)],
    4.95 + abs(hashtext('price' || n) % 240),
    greatest(0, abs(hashtext('stock' || n) % 260) - 20),
    current_date + 45 - abs(hashtext('day' || n) % 600)
FROM generate_series((SELECT count(*) + 1 FROM products WHERE tenant_id = @tenant), (@products)::bigint) AS n
ON CONFLICT (tenant_id, sku) DO NOTHING;

WITH stocked AS MATERIALIZED (
    SELECT id, row_number() OVER (ORDER BY id) - 1 AS nth FROM products WHERE tenant_id = @tenant
), lines AS MATERIALIZED (
    SELECT id AS order_id, line_no, abs(hashtext('item' || id || '.' || line_no) % nullif((SELECT count(*) FROM stocked), 0)) AS nth
    FROM (SELECT id FROM orders WHERE tenant_id = @tenant ORDER BY id LIMIT 20000) AS first,
        generate_series(1, 1 + abs(hashtext('lines' || id) % 3)) AS line_no
    WHERE id NOT IN (SELECT order_id FROM order_items)
)
INSERT INTO order_items (order_id, line_no, product_id, quantity)
SELECT order_id, line_no, stocked.id, 1 + abs(hashtext('quantity' || order_id || '.' || line_no) % 4)
FROM lines JOIN stocked USING (nth);
