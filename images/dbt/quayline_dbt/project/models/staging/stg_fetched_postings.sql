select
    fetched.*,
    sightings.first_seen_on,
    fetched.ingested_at::date as last_seen_on
from {{ source('quayline', 'fetched_postings') }} as fetched
inner join {{ source('quayline', 'first_sightings') }} as sightings using (posting_id)
