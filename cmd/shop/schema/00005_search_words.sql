-- +goose Up

-- The indexes that `shop check` prints for the search of words, in place of those on the bare columns.
-- +goose StatementBegin
DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    CREATE INDEX ON public.orders USING gin (lower(CASE WHEN octet_length(note::text) = length(note::text) THEN replace(note::text COLLATE "C", '''', '') ELSE replace(replace(replace(translate(regexp_replace(normalize(note::text COLLATE "C", NFKD), E' \u0301|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f''\u2018\u2019\u02bb\u02bc\u00ad\u200b-\u200f]', '', 'g'), 'ØøŁłĐđÐðĦħıÆŒẞ‐–—', 'oollddddhhiæœß---'), 'æ', 'ae'), 'œ', 'oe'), 'ß', 'ss') END) gin_trgm_ops);
    CREATE INDEX ON public.customers USING gin (lower(CASE WHEN octet_length(name::text) = length(name::text) THEN replace(name::text COLLATE "C", '''', '') ELSE replace(replace(replace(translate(regexp_replace(normalize(name::text COLLATE "C", NFKD), E' \u0301|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f''\u2018\u2019\u02bb\u02bc\u00ad\u200b-\u200f]', '', 'g'), 'ØøŁłĐđÐðĦħıÆŒẞ‐–—', 'oollddddhhiæœß---'), 'æ', 'ae'), 'œ', 'oe'), 'ß', 'ss') END) gin_trgm_ops);
    CREATE INDEX ON public.customers USING gin (lower(CASE WHEN octet_length(email::text) = length(email::text) THEN replace(email::text COLLATE "C", '''', '') ELSE replace(replace(replace(translate(regexp_replace(normalize(email::text COLLATE "C", NFKD), E' \u0301|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f''\u2018\u2019\u02bb\u02bc\u00ad\u200b-\u200f]', '', 'g'), 'ØøŁłĐđÐðĦħıÆŒẞ‐–—', 'oollddddhhiæœß---'), 'æ', 'ae'), 'œ', 'oe'), 'ß', 'ss') END) gin_trgm_ops);
    CREATE INDEX ON public.products USING gin (lower(CASE WHEN octet_length(sku::text) = length(sku::text) THEN replace(sku::text COLLATE "C", '''', '') ELSE replace(replace(replace(translate(regexp_replace(normalize(sku::text COLLATE "C", NFKD), E' \u0301|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f''\u2018\u2019\u02bb\u02bc\u00ad\u200b-\u200f]', '', 'g'), 'ØøŁłĐđÐðĦħıÆŒẞ‐–—', 'oollddddhhiæœß---'), 'æ', 'ae'), 'œ', 'oe'), 'ß', 'ss') END) gin_trgm_ops);
    CREATE INDEX ON public.products USING gin (lower(CASE WHEN octet_length(name::text) = length(name::text) THEN replace(name::text COLLATE "C", '''', '') ELSE replace(replace(replace(translate(regexp_replace(normalize(name::text COLLATE "C", NFKD), E' \u0301|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f''\u2018\u2019\u02bb\u02bc\u00ad\u200b-\u200f]', '', 'g'), 'ØøŁłĐđÐðĦħıÆŒẞ‐–—', 'oollddddhhiæœß---'), 'æ', 'ae'), 'œ', 'oe'), 'ß', 'ss') END) gin_trgm_ops);
    DROP INDEX IF EXISTS public.orders_note_idx, public.customers_name_email_idx, public.products_sku_name_idx;
    ANALYZE public.orders, public.customers, public.products;
EXCEPTION WHEN feature_not_supported OR undefined_file OR insufficient_privilege THEN
    RAISE NOTICE 'searches will have no index: %', SQLERRM;
END $$;
-- +goose StatementEnd
