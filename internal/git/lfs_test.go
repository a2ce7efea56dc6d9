package git

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"testing"
)

func TestFetchLFSSplitsLargeBatches(t *testing.T) {
	client, server := newClient(t), newServer(t)
	upstream := must(server.Repo("skills"))
	objects := make([]LFSObject, 250)
	for i := range objects {
		data := fmt.Append(nil, i)
		must(upstream.StoreInLFS(data))
		objects[i] = LFSObject{fmt.Sprintf("%x", sha256.Sum256(data)), int64(len(data))}
	}

	repo := client.Open(server.URL + "/skills")
	repo.FetchLFS(t.Context(), objects, "")
	files := repo.FetchLFS(t.Context(), objects, "")
	for i, o := range objects {
		if data, _ := os.ReadFile(files[o].Path); string(data) != fmt.Sprint(i) {
			t.Errorf("object %d holds %q, with the error %v", i, data, files[o].Err)
		}
	}
	counts := map[string]int{}
	for _, r := range server.Traffic().Requests {
		counts[r.Method]++
	}
	if counts[http.MethodPost] != 3 || counts[http.MethodGet] != len(objects) {
		t.Errorf("got the requests %v, want 3 batches and one download for each object", counts)
	}
}
