-- +goose Up
-- The forms refuse negative stock. This also stops the undo of a refund whose items have been sold again.
-- A shop that already has some goes without, or those products could not be changed at all.
-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE public.products ADD CONSTRAINT products_stock_check CHECK (stock >= 0);
EXCEPTION WHEN check_violation THEN
    RAISE NOTICE 'stock is left unchecked: %', SQLERRM;
END $$;
-- +goose StatementEnd
