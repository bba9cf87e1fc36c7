package awkward_test

import (
	"context"
	"net/url"
	"slices"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// tagging joins things to tags, whose key is text. following joins things to each other.
type (
	tag struct {
		Name string `gorm:"primaryKey"`
	}
	tagging struct {
		ThingID int64  `gorm:"primaryKey;autoIncrement:false"`
		TagName string `gorm:"primaryKey"`
	}
	following struct {
		ID                     int64
		FollowedID, FollowerID int64
	}
	naming struct {
		Name string `form:"name,required"`
	}
)

// The tag x is out of scope, and so is any tagging with "locked". Only Ann may open taggings.
func newTagsSite(t *testing.T) *site {
	t.Helper()
	taggings := where("tag_name <> 'locked'")
	taggings.Allow = onlyAnn
	return newSite(t, setup{schema: things() + `; UPDATE things SET id = 0 WHERE id = 1;
		CREATE TABLE tags (name text PRIMARY KEY); INSERT INTO tags VALUES ('red~ish'), ('green'), ('blue'), ('locked'), ('x');
		CREATE TABLE taggings (thing_id bigint REFERENCES things, tag_name text REFERENCES tags, PRIMARY KEY (thing_id, tag_name));
		INSERT INTO taggings VALUES (0, 'red~ish'), (0, 'x'), (0, 'locked'), (2, 'red~ish');
		CREATE TABLE followings (id bigserial PRIMARY KEY, followed_id bigint, follower_id bigint); INSERT INTO followings VALUES (DEFAULT, 2, 3)`},
		ix.Resource[plain]{
			Name: "things", Policy: everything, Title: labelOf[plain], Columns: []ix.Column[plain]{{Name: "label"}},
			Parents:  []ix.Parent{{Resource: "tags", Through: "taggings"}, {Resource: "things", Through: "followings"}},
			Resource: []ix.Action[ix.NoTarget]{ix.Attach(ix.Admins)}, Bulk: []ix.Action[plain]{ix.Detach[plain](ix.Admins)},
		},
		ix.Resource[tag]{
			Name: "tags", Policy: where("name <> 'x'"), Title: func(t *tag) string { return t.Name },
			Parents:  []ix.Parent{{Resource: "things", Through: "taggings"}},
			Resource: []ix.Action[ix.NoTarget]{ix.Attach(ix.Admins), ix.Create[tag, naming](ix.Admins)}, Record: []ix.Action[tag]{ix.Detach[tag](ix.Admins)},
		},
		ix.Resource[tagging]{
			Name: "taggings", Policy: taggings, Parents: []ix.Parent{{Resource: "things", Column: "thing_id"}, {Resource: "tags", Column: "tag_name"}},
		},
		ix.Resource[following]{
			Name: "followings", Policy: everything, Parents: []ix.Parent{{Resource: "things", Column: "followed_id"}},
			Columns: []ix.Column[following]{{Name: "follower_id", Link: "things"}},
		})
}

func TestAttachingAndDetaching(t *testing.T) {
	t.Parallel()
	s := newTagsSite(t)
	page := s.Get(list+"/0").Want(200).Has(1, "#related-tags tbody tr").Says("#related-tags", "red~ish").Has(0, "#related-taggings").Omits("Add tag")

	s.wantSameAsSQL("taggings", "INSERT INTO taggings VALUES (0, 'green'), (0, 'blue')", func() {
		page = page.Click("Attach tags").Submit(url.Values{"ids": {"green", "red~ish", "blue"}}).LeadsTo(list+"/0").Follow().
			Says("#flash", "2 tags attached to a.").Has(3, "#related-tags tbody tr")
	})
	s.wantSameAsSQL("taggings", "SELECT", func() {
		other := s.Get(list + "/2")
		other.Click("Attach tags").Submit(url.Values{"ids": {"green", "x"}}).Want(422)
		other.Click("Attach tags").Submit(url.Values{"ids": {"green", "locked"}}).Want(422).Says("main", "outside what you may see")
	})
	s.wantSameAsSQL("taggings", "DELETE FROM taggings WHERE (thing_id, tag_name) = (0, 'red~ish')", func() {
		page.Click("Detach").Submit(nil).LeadsTo(list+"/0").Follow().Says("#flash", "1 tag detached from a.")
	})
	equal(t, "the tags", len(s.texts("SELECT name FROM tags")), 5)

	s.wantSameAsSQL("taggings", "DELETE FROM taggings WHERE tag_name = 'green'", func() {
		s.Post("/desk/tags/green/things/actions/detach/select", url.Values{"all": {"1"}}).Follow().Submit(nil).Want(303)
	})
}

func TestOnlyWhatIsNotAttachedIsOfferedForAttaching(t *testing.T) {
	t.Parallel()
	s := newTagsSite(t)
	offered := func(page *webtest.Page) []string {
		return slices.Sorted(slices.Values(page.Want(200).Attrs("[name=ids]", "value")))
	}
	form := s.Get(list + "/0").Click("Attach tags")
	finder := form.Attrs("[data-picker]", "data-picker")[0] + "&_find="
	// The row that joins "locked" is out of scope, and leaving that tag out would reveal it.
	equal(t, "the tags", offered(form), []string{"blue", "green", "locked"})
	equal(t, "another thing's", offered(s.Get(list+"/3").Click("Attach tags")), []string{"blue", "green", "locked", "red~ish"})
	equal(t, "a search", offered(s.Get(finder+"re")), []string{"green"})
	s.Get(finder+"red~ish").Says("body", "No tags match.")

	followers := offered(s.Get(list + "/2").Click("Attach things"))
	equal(t, "joined to itself", []bool{slices.Contains(followers, "0"), slices.Contains(followers, "3")}, []bool{true, false})
}

func TestDetachingAsksFromWhat(t *testing.T) {
	t.Parallel()
	s := newTagsSite(t)
	s.Get(list+"/0").Click("Detach").Says("#confirm", "Detach red~ish from a?")
	s.Post("/desk/tags/red~ish/things/actions/detach/select", url.Values{"all": {"1"}}).Follow().Says("#confirm", "Detach 2 things from red~ish?")
}

func TestJoiningIsOfferedOnlyUnderItsParent(t *testing.T) {
	t.Parallel()
	s := newTagsSite(t)
	s.Get("/desk/tags").Want(200).Says("main", "Add tag").Omits("Attach").Click("green").Omits("Detach")
	s.Get("/desk/tags/actions/attach").Want(400)
	s.Get(list + "/0/tags/actions/create").Want(400)

	bob := s.asBob()
	bob.Get(list+"/0").Want(200).Omits("red~ish").Has(0, "#related-tags")
	bob.Get(list + "/0/tags").Want(404)
	bob.Get(list + "/0/tags/actions/attach").Want(404)
}

func TestAResourceJoinedToItself(t *testing.T) {
	t.Parallel()
	s := newTagsSite(t)
	s.Get(list+"/3").Says("#related-things", "None")
	s.Get(list+"/2").Says("#related-things tbody", "c").Click("Attach things").Submit(url.Values{"ids": {"0", "3"}}).Want(303)
	equal(t, "the followings", s.texts("SELECT followed_id || '<' || follower_id FROM followings ORDER BY id"), []string{"2<3", "2<0"})
}

func TestAListThatIsSlowDoesNotHoldUpItsParentsPage(t *testing.T) {
	t.Parallel()
	s := newTagsSite(t)
	lock := s.db.Begin()
	defer lock.Rollback()
	must(t, lock.Exec("LOCK TABLE taggings").Error)
	s.Get(list+"/2").Want(200).Says("#related-tags", "Too slow to show here", "See all").Says("#related-things tbody", "c")
}

func TestWorkOnAKeyWithAZeroKeepsToItsRow(t *testing.T) {
	t.Parallel()
	type line = pair[int, int]
	update := func(_ context.Context, r *plainRun, l *line) error {
		if err := r.DB.Model(l).Update("stock", l.Stock+1).Error; err != nil {
			return err
		}
		// Other statements on the handle are as they were.
		return r.DB.Model(&line{}).Where("label = 'c'").Update("label", "c").Error
	}
	s := newSite(t, paired("integer", "integer", "1, 0", "0, 0", "0, 2", "1, 2"), ix.Resource[line]{
		Name: "things", Policy: where(inScope),
		Bulk: []ix.Action[line]{{Name: "each", Allow: ix.Admins, Do: ix.Async(ix.PerRecord("each", update))}},
	})
	s.wantSameAsSQL("things", "UPDATE things SET stock = 101 WHERE "+inScope, func() { s.run("each", "Completed") })
}
