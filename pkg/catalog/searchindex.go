package catalog

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/pkg/rank"
)

// A Cache keeps bytes between runs of one build of a program. Get returns
// exactly what the last Put stored under the key, or nil. Both may fail
// silently, which only costs time.
type Cache interface {
	Get(key string) []byte
	Put(key string, data []byte)
}

// A searchIndex is the words of the skills that can match a task.
type searchIndex struct {
	*rank.Index
	items []*item // by document number
}

// searchIndex returns the index of the catalog's survey. It updates an earlier
// index if there is one, and saves the result in the cache.
func (c *Catalog) searchIndex() (*searchIndex, error) {
	s := c.survey()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.indexed {
		return c.index, nil
	}
	old := c.index
	if old == nil {
		old = &searchIndex{Index: new(rank.Index)}
	}
	missing := map[*item]bool{}
	var unindexed []*item
	for _, it := range s.items {
		if it.err == nil && it.DisableModelInvocation {
			unindexed = append(unindexed, it)
		} else if it.err == nil {
			missing[it] = true
		}
	}
	next, keep := &searchIndex{Index: old.Index}, []int(nil)
	for doc, it := range old.items {
		if missing[it] {
			keep, next.items = append(keep, doc), append(next.items, it)
			delete(missing, it)
		}
	}
	if len(keep) < old.Len() || len(missing) > 0 {
		added := slices.DeleteFunc(slices.Clone(s.items), func(it *item) bool { return !missing[it] })
		var err error
		if next.Index, err = old.Update(keep, documents(added)); err != nil {
			return nil, err
		}
		next.items = append(next.items, added...)
		c.writeCache(next, unindexed)
	}
	c.index, c.indexed = next, true
	return next, nil
}

func documents(items []*item) []rank.Document {
	docs := make([]rank.Document, len(items))
	inParallel(len(items), func(i int) {
		docs[i] = rank.Document{Name: items[i].Name, Description: items[i].Description + "\n" + items[i].WhenToUse}
		if s, err := items[i].load(); err == nil {
			docs[i].Body = s.Document.Body
		}
	})
	return docs
}

// A record is an item in the cache. The cache holds the records as a gob, and
// then the bytes of an index whose documents are the first of them.
type record struct {
	Folder int // its position among the catalog's
	Item   *item
}

func (c *Catalog) cacheKey() string {
	key := "catalog"
	for _, f := range c.folders {
		key += fmt.Sprintf(" %q", f.dir)
	}
	return key
}

func (c *Catalog) writeCache(index *searchIndex, unindexed []*item) {
	if c.opts.Cache == nil {
		return
	}
	var records []record
	for _, it := range slices.Concat(index.items, unindexed) {
		records = append(records, record{slices.Index(c.folders, it.folder), it})
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(records) == nil {
		c.opts.Cache.Put(c.cacheKey(), append(data.Bytes(), index.Bytes()...))
	}
}

// readCache returns what writeCache saved, or nothing.
func (c *Catalog) readCache() ([]*item, *searchIndex) {
	if c.opts.Cache == nil {
		return nil, nil
	}
	var records []record
	data := bytes.NewBuffer(c.opts.Cache.Get(c.cacheKey()))
	if gob.NewDecoder(data).Decode(&records) != nil {
		return nil, nil
	}
	index, err := rank.Open(data.Bytes())
	if err != nil || index.Len() > len(records) {
		return nil, nil
	}
	items := make([]*item, len(records))
	for i, r := range records {
		if r.Item == nil || r.Folder < 0 || r.Folder >= len(c.folders) {
			return nil, nil
		}
		f := c.folders[r.Folder]
		r.Item.Location = f.locate(r.Item.Name) // it depends on where the caller is
		items[i] = f.newItem(*r.Item)
	}
	return items, &searchIndex{index, items[:index.Len()]}
}
