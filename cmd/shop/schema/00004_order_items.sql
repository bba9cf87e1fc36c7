-- +goose Up
CREATE TABLE public.order_items (
    order_id   bigint NOT NULL REFERENCES public.orders ON DELETE CASCADE,
    line_no    integer NOT NULL,
    product_id bigint NOT NULL REFERENCES public.products,
    quantity   integer NOT NULL CHECK (quantity > 0),
    PRIMARY KEY (order_id, line_no)
);
CREATE INDEX ON public.order_items (product_id);
