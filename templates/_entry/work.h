// Any fill: checks all its arrays first, and then describes them as jobs.
#pragma once
#include "kernels.h"
#include "regions.h"
#include "selections.h"
#include "values.h"

// Templates paste what follows.
class Work {
 public:
  Work(const Call& call, size_t count) : call_(call), regions_(shared(call.regions)) {
    if (!is_none(call.where) && has_regions()) refuse("a fill has one selection. Give where or regions, not both.");
    if (!is_none(call.template_name)) ask(hooks, "check_template", "(O)", call.template_name);
    targets_.reserve(count);
  }

  void read_selection(Device device) {
    device_ = device;
    if (!is_none(call_.where)) selection_.read(call_.framework, call_.where, device);
  }

  void keep(Ref kept) {
    if (kept) kept_.push_back(static_cast<Ref&&>(kept));
  }

  void add(const Array& array, Ref pattern = Ref()) {
    if (array.device != device_) refuse("it is on another device than the first array.");
    Target target = {array.view, value_for(array.type, static_cast<Ref&&>(pattern)), false, job_count_};
    const View& view = target.view;
    const Value& value = values_[target.value];
    if (array.was_merged && (has_regions() || selection_.kind || value.lanes)) {
      refuse("the array has too many dimensions: with a selection or a sequence, the most is %d.", kMaxRank);
    }
    if (selection_.kind) selection_.check(view);
    if (has_regions()) box_count_ = read_regions(boxes_[view.rank], regions_, view);
    if (value.lanes) check_lanes(value, view);
    const double bytes = bytes_of(view);
    if (bytes == 0) return;
    if (!view.start) refuse("cannot fill an array without memory.");
    if (value.lanes) target.has_lanes = !fold_lanes(target);
    if (box_count_ > 0 && !values_[target.value].spans.empty())
      bytes_ += bytes, note_parts(target), targets_.push_back(target);
  }

  void run() {
    if (targets_.empty() || job_count_ == 0) return;
    const Target& first = targets_[0];
    const Value& value = values_[first.value];
    const bool is_one_view = targets_.size() == 1 && !selection_.kind && !first.has_lanes && !has_gaps(value);
    const char* const element = is_one_view ? plain_element(first.view, value.on_device) : nullptr;
    if (element) return run_plainly(first.view, value, element);

    const Kernel kernel =
        kernel_for(call_, device_, kJobMethods[selection_.kind], are_words_ ? "uint8" : kAnyElement, value.on_device);
    launch(call_, kernel, device_, JobSource{job_count_, this, job_at}, bytes_);
  }

 private:
  struct Target {
    View view;
    size_t value;
    bool has_lanes;  // which are filled one by one
    int64_t first_job;
  };

  bool has_regions() const { return !is_none(regions_); }

  static bool has_gaps(const Value& value) { return value.spans.size() != 1 || value.spans[0].bytes != value.size; }

  // Each type's value is converted once. Only the latest few are searched, so that time grows in step with the list.
  size_t find_value(uintptr_t type, bool is_reversed) const {
    for (size_t i = values_.size(); i > 0 && i + 64 > values_.size(); --i) {
      if (values_[i - 1].type == type && values_[i - 1].is_reversed == is_reversed) return i - 1;
    }
    return values_.size();
  }

  // Each NumPy array of records or times has its own object for its type.
  size_t find_equal_type(uintptr_t type) const {
    constexpr int kEqual = 2;
    for (size_t i = values_.size(); i > 0 && i + 64 > values_.size(); --i) {
      const Value& value = values_[i - 1];
      if (type % 2 || value.type % 2 || value.is_reversed) continue;
      PyObject *const one = reinterpret_cast<PyObject*>(type), *const other = reinterpret_cast<PyObject*>(value.type);
      if (class_of(one) == class_of(other) && PyObject_RichCompareBool(one, other, kEqual) == 1) return i - 1;
      PyErr_Clear();
    }
    return values_.size();
  }

  size_t value_for(uintptr_t type, Ref pattern) {
    size_t found = find_value(type, false);
    if (found == values_.size()) found = find_equal_type(type);
    if (found == values_.size()) values_.push_back(read_value(call_.value, type, static_cast<Ref&&>(pattern)));
    return found;
  }

  static void check_lanes(const Value& value, const View& view) {
    const long long lanes = value.lanes, extent = view.rank > 0 ? view.axes[0].extent : 0;
    if (view.rank == 0) refuse("the value has %lld lanes, but the array has no axis for them.", lanes);
    if (extent != lanes) refuse("the value has %lld lanes, but the array's last axis has %lld.", lanes, extent);
    const View own = {const_cast<char*>(value.on_device), lanes * view.row_bytes, 0, {}};
    if (value.on_device && Bounds(own).meets(Bounds(view)))
      refuse("the value may overlap the array. Pass a copy of it.");
  }

  // Whether the selection takes all lanes of an element or none.
  bool keeps_lanes_together(View view) const {
    Where where = {};
    if (selection_.kind) selection_.apply(view, where);
    if (where.operands[0].steps[0] || where.operands[1].steps[0]) return false;
    if (selection_.kind > Selection::kMask && where.axis == 0) return false;
    for (int64_t i = 1; has_regions() && i <= box_count_; ++i) {
      Axis axis = view.axes[0];
      if (narrow(axis, &boxes_[view.rank][size_t(3 * view.rank * i - 3)]) < 0 || axis.extent < view.axes[0].extent)
        return false;
    }
    return true;
  }

  // Adjacent lanes become one element, and that of a reversed axis has them in the opposite order.
  bool fold_lanes(Target& target) {
    View& view = target.view;
    const int64_t size = view.row_bytes, lanes = view.axes[0].extent;
    const bool is_reversed = view.axes[0].stride == -size && !values_[target.value].on_device;
    if (!(view.axes[0].stride == size || is_reversed) || has_gaps(values_[target.value]) ||
        !keeps_lanes_together(view)) {
      return false;
    }
    if (is_reversed) {
      const size_t forward = target.value;
      if ((target.value = find_value(values_[forward].type, true)) == values_.size()) {
        Value reversed = values_[forward];
        for (int64_t i = 0; i < lanes; ++i) {
          memcpy(&reversed.on_host[size_t(i * size)], values_[forward].bytes() + (lanes - 1 - i) * size, size_t(size));
        }
        reversed.is_reversed = true, values_.push_back(reversed);
      }
      view.start -= (lanes - 1) * size;
    }
    return view.row_bytes *= lanes, view.axes[0] = {1, 0}, true;
  }

  // A part is one span of an element, or of a lane.
  static Span span_of(const Target& target, const Value& value, size_t number) {
    return value.lanes && !target.has_lanes ? Span{0, target.view.row_bytes} : value.spans[number];
  }

  void note_parts(const Target& target) {
    const Value& value = values_[target.value];
    const int64_t parts = int64_t(value.spans.size()) * (target.has_lanes ? value.lanes : 1);
    job_count_ += parts * box_count_;
    const int64_t bits = reinterpret_cast<intptr_t>(target.view.start) | stride_bits(target.view);
    for (size_t i = 0; i < value.spans.size(); ++i) {
      const Span span = span_of(target, value, i);
      are_words_ &= span.bytes <= 8 && ((bits | span.offset | span.bytes) & (span.bytes - 1)) == 0;
    }
  }

  // Runs on any thread, without the GIL.
  static bool job_at(const void* state, int64_t number, void* job, void* where) {
    return static_cast<const Work*>(state)->describe(number, *static_cast<Job*>(job), where);
  }

  bool describe(int64_t number, Job& job, void* where_to) const {
    size_t which = size_t(number);
    if (job_count_ != int64_t(targets_.size())) {
      which = 0;
      for (size_t left = targets_.size(); left > 1; left -= left / 2) {
        if (targets_[which + left / 2].first_job <= number) which += left / 2;
      }
    }
    const Target& target = targets_[which];
    const Value& value = values_[target.value];
    const int64_t spans = int64_t(value.spans.size());
    int64_t part = number - target.first_job, box = 0, first_lane = 0, lane_step = 1;
    if (box_count_ > 1) box = part % box_count_, part /= box_count_;
    View& view = job.view = target.view;
    Where* const where = selection_.kind ? static_cast<Where*>(where_to) : nullptr;
    if (where && !selection_.apply(view, *where)) return false;
    for (int i = view.rank - 1; has_regions() && i >= 0; --i) {
      const int64_t* const slice = &boxes_[view.rank][size_t(3 * (box * view.rank + view.rank - 1 - i))];
      const int64_t stride = view.axes[i].stride;
      if ((first_lane = narrow(view.axes[i], slice)) < 0) return false;
      view.start += first_lane * stride, lane_step = slice[2];
    }
    const Span span = span_of(target, value, size_t(target.has_lanes ? part % spans : part));
    const char* bytes = value.bytes() + span.offset;
    if (target.has_lanes) {
      const int64_t lane = part / spans;
      if (lane >= view.axes[0].extent) return false;
      bytes += (first_lane + lane * lane_step) * view.row_bytes, take_lane(view, where, lane);
    }
    job.value = bytes, job.element_bytes = view.row_bytes = span.bytes, view.start += span.offset;
    if (const int64_t dense = where ? 0 : dense_bytes(view)) view.row_bytes = dense, view.rank = 0;
    return true;
  }

  void take_lane(View& view, Where* where, int64_t lane) const {
    if (selection_.kind > Selection::kMask && where->axis == 0)
      return void((where->first = lane, where->end = lane + 1));
    view.start += lane * view.axes[0].stride, view.axes[0] = {1, 0};
    for (int k = 0; where && k < 2; ++k) where->operands[k].origin += lane * where->operands[k].steps[0];
  }

  // One view of a plain element, whole or in boxes, has the tuned templates.
  void run_plainly(View view, const Value& value, const char* element) {
    const int padded_rank = view.rank <= 3 ? 3 : kMaxRank;
    const char* const method = !has_regions() ? "any" : padded_rank == 3 ? "boxes of three axes" : "boxes";
    Kernel kernel;
    if (is_none(call_.template_name)) {
      kernel = kernel_for(call_, device_, method, element, value.on_device);
    } else {
      const Ref answer =
          ask(hooks, "named_kernel", "(OiissONy#(KNN))", call_.framework.object, device_.type, device_.number, method,
              element, call_.template_name, shared(type_of(value.type).dtype).release(),
              value.on_device ? nullptr : value.bytes(), Py_ssize_t(view.row_bytes), view.start,
              tuple_of(view, &Axis::extent).release(), tuple_of(view, &Axis::stride).release());
      kernel = reinterpret_cast<Kernel>(PyLong_AsVoidPtr(PyTuple_GetItem(answer, 0)));
      set_view(view, PyTuple_GetItem(answer, 1), PyTuple_GetItem(answer, 2), PyTuple_GetItem(answer, 3));
    }
    std::vector<int64_t> padded;
    for (int64_t box = 0; has_regions() && box < box_count_; ++box) {
      const int64_t* const slices = boxes_[view.rank].data() + 3 * view.rank * box;
      padded.reserve(size_t(3 * padded_rank * box_count_));
      for (int i = view.rank; i < padded_rank; ++i) padded.insert(padded.end(), {0, 1, 1});
      padded.insert(padded.end(), slices, slices + 3 * view.rank);
    }
    Record record = record_of(view, value.bytes(), bytes_);
    record.boxes = padded.data(), record.box_count = box_count_;
    launch(call_, kernel, device_, record);
  }

  const Call& call_;
  Ref regions_;
  Device device_ = {};
  Selection selection_;
  std::vector<Target> targets_;
  std::vector<Value> values_;
  std::vector<int64_t> boxes_[kMaxRank + 1];  // for each rank
  std::vector<Ref> kept_;
  int64_t box_count_ = 1, job_count_ = 0;
  double bytes_ = 0;
  bool are_words_ = true;
};
