package blobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/rundesk/rundesk/internal/parallel"
)

const (
	pieceSize       = 512 << 10
	piecesPerDelete = 64
	// piecesAtOnce is how many are being written while the next is read. One is compressed while the other waits for the disk.
	piecesAtOnce = 2
)

// Postgres returns a backend that keeps content in the database, in pieces.
// Each piece is one statement, so a slow sender or reader holds no connection.
func Postgres(db *gorm.DB) Backend {
	// GORM's logger prints a slow statement's arguments, here a file's content.
	return postgres{db.Session(&gorm.Session{Logger: logger.Discard})}
}

// postgres is the Backend that keeps each file in rows of the database.
type postgres struct{ db *gorm.DB }

// piece is a part of a file's content.
type piece struct {
	number int
	data   []byte
}

func (p postgres) Put(ctx context.Context, id string, content io.Reader) error {
	write := func(next piece) (piece, error) {
		err := p.db.WithContext(ctx).Exec(
			`INSERT INTO rundesk.file_pieces (file_id, number, data) SELECT ?, ?, ? FROM rundesk.prefer_lz4()`, id, next.number, next.data).Error
		if err != nil {
			return next, fmt.Errorf("write piece %d: %w", next.number, err)
		}
		return next, nil
	}
	for _, err := range parallel.Map(pieces(content), piecesAtOnce, write) {
		if err != nil {
			return err
		}
	}
	return nil
}

// pieces cuts content up. A piece's bytes stay as they are until it has been written.
func pieces(content io.Reader) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		var buffers [piecesAtOnce + 1][]byte
		for number := 0; ; number++ {
			if number < len(buffers) {
				buffers[number] = make([]byte, pieceSize)
			}
			data, ended, err := fill(content, buffers[number%len(buffers)])
			// Empty content has one empty piece, which tells it from none.
			if err == nil && len(data) == 0 && number > 0 {
				return
			}
			if !yield(piece{number, data}, err) || ended || err != nil {
				return
			}
		}
	}
}

func (p postgres) Open(ctx context.Context, id string) (io.ReadCloser, error) {
	reader := &pieceReader{db: p.db.WithContext(ctx), id: id}
	err := reader.fetch()
	if errors.Is(err, errNoPiece) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return reader, nil
}

func (p postgres) Delete(ctx context.Context, id string) error {
	for {
		result := p.db.WithContext(ctx).Exec(`
			DELETE FROM rundesk.file_pieces WHERE file_id = ? AND number IN (
				SELECT number FROM rundesk.file_pieces WHERE file_id = ? ORDER BY number LIMIT ?)`,
			id, id, piecesPerDelete)
		if result.Error != nil || result.RowsAffected == 0 {
			return result.Error
		}
	}
}

var errNoPiece = errors.New("no such piece")

// pieceReader reads a file from the database, one piece at a time.
type pieceReader struct {
	db     *gorm.DB
	id     string
	next   int    // the number of the piece to fetch
	unread []byte // the rest of the current piece
	end    error  // io.EOF, or why reading cannot go on
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.end == nil {
		r.end = r.fetch()
		if errors.Is(r.end, errNoPiece) {
			r.end = io.EOF
		}
	}
	if r.end != nil {
		return 0, r.end
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pieceReader) Close() error {
	r.unread, r.end = nil, fs.ErrClosed
	return nil
}

// fetch reads the next piece into unread, or returns errNoPiece.
func (r *pieceReader) fetch() error {
	err := r.db.Raw(`SELECT data FROM rundesk.file_pieces WHERE file_id = ? AND number = ?`, r.id, r.next).
		Row().Scan(&r.unread)
	if errors.Is(err, sql.ErrNoRows) {
		return errNoPiece
	}
	if err != nil {
		return fmt.Errorf("read piece %d: %w", r.next, err)
	}
	r.next++
	return nil
}
