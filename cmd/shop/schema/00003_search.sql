-- +goose Up

-- An index for each sort that a list offers.
CREATE INDEX ON public.customers (tenant_id, email, id);
CREATE INDEX ON public.products (tenant_id, name, id);
CREATE INDEX ON public.products (tenant_id, price, id);
CREATE INDEX ON public.products (tenant_id, stock, id);
CREATE INDEX ON public.products (tenant_id, available_on, id);

-- A search finds text anywhere in a column, which only a trigram index can serve. Without one it reads the table.
-- +goose StatementBegin
DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    CREATE INDEX ON public.orders USING gin (note gin_trgm_ops);
    CREATE INDEX ON public.customers USING gin (name gin_trgm_ops, email gin_trgm_ops);
    CREATE INDEX ON public.products USING gin (sku gin_trgm_ops, name gin_trgm_ops);
EXCEPTION WHEN feature_not_supported OR undefined_file OR insufficient_privilege THEN
    RAISE NOTICE 'searches will have no index: %', SQLERRM;
END $$;
-- +goose StatementEnd
