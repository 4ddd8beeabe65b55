-- Deletes one person from the database of a GuestGraph engine, all at once or not at all.
-- Run it with: psql "$ENGINE_DATABASE_URL" -v ON_ERROR_STOP=1 -f THIS_FILE
begin;
-- Earlier engines have their tables in the schema public.
set local search_path = engine, public;
set local guestgraph.allow_erasure = 'on';

-- The person's records, and other people's that hold one of the person's contacts.
create temp table listed on commit drop as
  select unnest(array[{% for id in own %}
    '{{ id }}'{% if not forloop.last %},{% endif %}{% endfor %}
  ]::uuid[]) as id;
create temp table listed_others on commit drop as
  select unnest(array[{% for id in others %}
    '{{ id }}'{% if not forloop.last %},{% endif %}{% endfor %}
  ]::uuid[]) as id;

-- The person's guests go whole, with what other source systems have sent of them.
create temp table erased_guests on commit drop as
  select guest_id from resolution_link where source_record_id in (table listed);
create temp table own_records on commit drop as
  select source_record_id from resolution_link where guest_id in (table erased_guests);
-- Another person's record goes only once a later version has taken its place.
create temp table other_records on commit drop as
  select source_record_id from record_object old
  where source_record_id in (table listed_others) and exists (
    select from record_object new
    where (new.tenant_id, new.source_system_id, new.object_type, new.object_id)
        = (old.tenant_id, old.source_system_id, old.object_type, old.object_id)
      and new.object_version > old.object_version);
create temp table other_guests on commit drop as
  select guest_id from resolution_link where source_record_id in (table other_records);
create temp table erased_records on commit drop as
  table own_records union table other_records;

do $$
declare
  unlisted text := (
    select string_agg(id::text, ', ') from source_record
    where id in (table own_records except table listed)
      and source_system_id in (select source_system_id from source_record where id in (table listed)));
  kept text := (
    select string_agg(external_key, ', ') from source_record
    where id in (table listed_others except table erased_records));
begin
  if unlisted is not null then
    raise exception 'Nothing was deleted. The guest has records that this script does not list: %', unlisted
      using hint = 'Unmerge those of other people. For the person''s own, erase the guest again and take the new script.';
  end if;
  if kept is not null then
    raise warning 'These current records of other people keep one of the person''s contacts: %', kept
      using hint = 'Unless it is theirs too, take it off them in Apaleo. Once that is sent, run this again.';
  end if;
end $$;

update merge_event set evidence = '{}'
  where guest_id in (table erased_guests)
     or source_record_ids ?| array(select source_record_id::text from own_records);
delete from match_review
  where source_record_id in (table erased_records) or candidate_guest_id in (table erased_guests);
delete from negative_match_rule
  where record_a in (table erased_records) or record_b in (table erased_records);
delete from record_identifier where source_record_id in (table erased_records);
delete from record_block_key where source_record_id in (table erased_records);
delete from record_object where source_record_id in (table erased_records);
delete from resolution_link where source_record_id in (table erased_records);
delete from source_record where id in (table erased_records);
update guest set profile = profile #- '{person,withheld}' where id in (table other_guests);

-- By an unmerge, a deleted id would lead to whoever was parted from it. So would an id merged into it.
create temp table gone_guests on commit drop as
  with recursive gone (id) as (
    select id from guest
    where id in (table erased_guests union table other_guests)
      and not exists (select from resolution_link where guest_id = guest.id)
    union
    select jsonb_array_elements_text(absorbed_guest_ids)::uuid from merge_event join gone on guest_id = gone.id)
  table gone;
delete from merge_event where kind = 'UNMERGE' and guest_id in (table gone_guests);
delete from guest where id in (table gone_guests);
commit;
