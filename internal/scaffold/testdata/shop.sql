-- An ordinary schema. The folder shop has the files that are written for it.
CREATE TYPE plan AS ENUM ('free', 'pro');
CREATE TABLE customers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    first_name text NOT NULL,
    last_name text NOT NULL,
    email text UNIQUE,
    password_digest text NOT NULL,
    plan plan NOT NULL,
    avatar_url text,
    referrer_id bigint REFERENCES customers,
    verified boolean NOT NULL DEFAULT true,
    created_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz
);
CREATE TABLE product (
    sku text PRIMARY KEY,
    name text NOT NULL,
    description text,
    price numeric(8, 2) NOT NULL,
    release_year integer,
    colours text[],
    document tsvector
);
COMMENT ON TABLE product IS 'What we sell.';
COMMENT ON COLUMN product.price IS 'With tax.';
CREATE TABLE tags (id serial PRIMARY KEY, label text NOT NULL);
CREATE TABLE product_tags (sku text REFERENCES product, tag_id integer REFERENCES tags, PRIMARY KEY (sku, tag_id));
CREATE TABLE orders (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    customer_id bigint NOT NULL REFERENCES customers,
    status varchar(10) NOT NULL CHECK (status IN ('open', 'paid')),
    placed_on date NOT NULL
);
CREATE TABLE order_items (
    line_no smallint,
    order_id uuid REFERENCES orders,
    sku text NOT NULL REFERENCES product,
    quantity integer NOT NULL,
    PRIMARY KEY (order_id, line_no)
);
CREATE TABLE returns (
    id serial PRIMARY KEY,
    line_no smallint NOT NULL,
    order_id uuid NOT NULL,
    reason text,
    FOREIGN KEY (line_no, order_id) REFERENCES order_items (line_no, order_id)
);
CREATE VIEW orders_by_day AS SELECT placed_on, count(*) AS orders FROM orders GROUP BY 1;
